"""The whole bot at a server's pace, judged by the order of its lines."""

import re
import tomllib

import aiohttp
import pytest

from nightref._runtime.config import NetworkConfig
from nightref_irc import IrcAdapter
from tests.adapters.web.rig import Document, Table
from tests.support.irc import until
from tests.support.irc_servers import Znc
from tests.support.processes import BotProcess

ROOM, OTHER = "#lodge", "#attic"


@pytest.fixture(params=["ngircd", "inspircd", "znc"])
async def table(request, connect, tidy, tmp_path, unique):
    """Two linked channels with a long log, and the bot with no burst left to hide an order."""
    server = request.getfixturevalue("inspircd" if request.param == "inspircd" else "ngircd")
    gm, ida = [await connect(server, unique(nick), ROOM, OTHER) for nick in ("g", "i")]
    section = server.section(ROOM, OTHER, lines_per_second=4)
    if request.param == "znc":
        znc = tidy.enter_context(Znc(tmp_path / "znc", server))
        section = znc.section(ROOM, OTHER, lines_per_second=4) + f'password = "{znc.password}"\n'
    config = f"{section}burst = 1\n[limits]\ncommands_per_minute = 0\n"
    bot = tidy.enter_context(BotProcess(tmp_path / "bot", config))
    for room in (ROOM, OTHER):
        await gm.sees_bot_join(room)
        await gm.ask(room, f"!campaign new {room[1:]} dead-of-night", "begins")
        for number in range(20):
            gm.say(room, f"!roll 1d1+{number}")
        await gm.hears(room, "= 20")
    yield gm, ida
    assert "Traceback" not in bot.log


def between(client, command, answer):
    """What the bot said anywhere between a command, as this client saw it, and its answer."""
    lines = [line for line in client.lines if line.command == "PRIVMSG"]
    texts = [line.text for line in lines]
    after = [line.text for line in lines[texts.index(command) :] if line.nick == client.bot]
    return after[: [answer in text for text in after].index(True)]


@pytest.mark.slow
async def test_a_roll_passes_listings_and_a_card_ends_them(table):
    gm, ida = table
    for place in (OTHER, "nightref", ROOM):
        gm.say(place, "!help gm" if place == "nightref" else "!log 20")
    await gm.hears(ROOM, "#")
    for bonus in (100, 200):
        ida.say(ROOM, f"!roll 1d1+{bonus}")
        await gm.hears(ROOM, f"= {bonus + 1}")
        assert len(between(gm, f"!roll 1d1+{bonus}", f"= {bonus + 1}")) <= 2

    ida.say(ROOM, "!x")
    assert gm.nick in await gm.hears(ROOM, "X-card.")
    # One line may have been on its way already.
    assert len(between(gm, "!x", "X-card.")) <= 1
    await gm.hears(ROOM, "I cut a long text short")
    await until(lambda: sum(" #" in f" {line[:4]}" for line in gm.heard(OTHER)) == 20)
    assert [line[:7] for line in gm.heard(ROOM)[-2:]] == ["X-card.", "(I cut "]
    assert len(set(gm.heard(OTHER))) == len(gm.heard(OTHER))
    assert len(set(gm.heard(ROOM))) == len(gm.heard(ROOM))


@pytest.mark.parametrize("source", ["the page", "another network"])
async def test_a_card_from_elsewhere_ends_a_listing(source, ngircd, connect, tidy, tmp_path):
    gm = await connect(ngircd, "gm", ROOM)
    keys = tomllib.loads(ngircd.section(ROOM, lines_per_second=4))["irc"]["home"]
    irc = NetworkConfig("irc", "home", IrcAdapter, IrcAdapter.Config(**keys, burst=1))
    table = await Table().start(tidy, tmp_path, more=[irc])
    await gm.sees_bot_join(ROOM)
    heard = await table.say(
        "gm: !campaign new Lodge dead-of-night",
        "ida: !char new Ida",
        *(f"gm: !roll 1d1+{number}" for number in range(20)),
        "gm: !link",
    )
    link, code = await table.own_link("ida"), re.search(r"code (\S{14})", heard["gm"])[1]
    await gm.ask(ROOM, f"!link {code}", "Lodge")
    await gm.ask(ROOM, "!log 20", "#")

    before = len(gm.heard(ROOM))
    if source == "the page":
        async with aiohttp.request("GET", link) as response:
            page = Document(await response.text())
        form = {"seal": page.seal, "once": page.once, "form": "x-card", "private": "x"}
        async with aiohttp.request("POST", link, data=form) as response:
            assert response.status == 200
    else:
        await table.say("ida: !x")
    await gm.hears(ROOM, "I cut a long text short")
    *listed, card, notice = gm.heard(ROOM)[before:]
    assert (card[:7], notice[:7]) == ("X-card.", "(I cut ")
    assert len(listed) < 10
    assert "ida" not in card.lower()
