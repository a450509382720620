"""The whole bot on Ergo, directly and behind soju."""

import asyncio
import re

import pytest

from nightref.adapter import SetupError, Unreachable
from tests.adapters.irc.rig import diagnose
from tests.support.irc import until
from tests.support.irc_peers import Ergo, Soju
from tests.support.processes import BotProcess

ROOM = "#lodge"


@pytest.fixture(params=["direct", "behind soju"])
async def game(request, ergo, connect, tidy, tmp_path):
    gm, ida = await connect(ergo, "gm", ROOM), await connect(ergo, "ida", ROOM)
    for client in (gm, ida):
        client.send("CAP REQ :message-tags batch draft/multiline")
        await client.expect("CAP")
    way = ergo if request.param == "direct" else tidy.enter_context(Soju(tmp_path / "soju", ergo))
    config = f"{way.section(ROOM)}[limits]\ncommands_per_minute = 0\n"
    bot = tidy.enter_context(BotProcess(tmp_path / "bot", config))
    await gm.sees_bot_join(ROOM)
    await gm.ask(ROOM, "!campaign new Lodge dead-of-night", "begins")
    await ida.ask(ROOM, "!char new Ida identify=6 escape=7 assault=4", "plays Ida")
    await gm.ask(ROOM, "!scene start The cellar", "The cellar")
    yield bot, gm, ida
    assert "Traceback" not in bot.log


async def test_a_short_game(game):
    _, gm, ida = game
    await ida.ask(ROOM, "!spend inspiration assault", "SP 5→4")
    await gm.ask("nightref", "whisper Ida The owl is your brother")
    await ida.hears("ida", "The owl is your brother")
    await ida.ask(ROOM, "!status", "Ida 4 SP")
    assert not any("brother" in line for line in ida.heard(ROOM))


async def test_a_call_is_offered_a_die_and_a_tap_rolls_it(game):
    _, gm, ida = game
    gm.say(ROOM, "!call Ida escape")
    call = await ida.expect("PRIVMSG", lambda line: "calls for" in line.text)
    offer = await ida.expect("TAGMSG", lambda line: line.nick == "nightref")
    assert (offer.tags["+draft/reply"], offer.tags["+draft/react"]) == (call.tags["msgid"], "🎲")
    ida.send(f"@+draft/reply={call.tags['msgid']};+draft/react=🎲 TAGMSG {ROOM}")
    await gm.hears(ROOM, "Ida rolls Escape")


@pytest.mark.parametrize("bounced", [False, True])
async def test_at_the_default_pace_a_card_from_a_linked_room_is_the_next_line(
    bounced, connect, tidy, tmp_path
):
    ergo = tidy.enter_context(Ergo(tmp_path / "ergo", stock_limits=True))
    gm, ida = await connect(ergo, "gm", ROOM, "#hall"), await connect(ergo, "ida", ROOM, "#hall")
    way = tidy.enter_context(Soju(tmp_path / "soju", ergo)) if bounced else ergo
    tidy.enter_context(BotProcess(tmp_path / "bot", way.section(ROOM, "#hall", lines_per_second=1)))
    await gm.sees_bot_join("#hall")
    await gm.ask(ROOM, "!campaign new Lodge dead-of-night", "begins")
    gm.say(ROOM, "!link")
    gm.say("#hall", re.search("!link .*", await gm.hears("gm", "!link "))[0])
    for place in (ROOM, ROOM, "nightref"):
        gm.say(place, "!help gm")
    await ida.hears(ROOM, "Open a scene")
    before = len(ida.heard(ROOM))
    ida.say("#hall", "!x")
    await ida.hears(ROOM, "I cut a long text short")
    *earlier, card, _ = ida.heard(ROOM)[before:]
    assert card.startswith("X-card.") and "calling gm" in card
    # One line may have been on its way already.
    assert len(earlier) <= 1


def post(client, target, *lines, tags=""):
    """One post of several lines. A line that begins with + goes on from the one before."""
    client.send(f"{tags}BATCH +post draft/multiline {target}")
    for line in lines:
        concat = ";draft/multiline-concat" if line.startswith("+") else ""
        client.send(f"@batch=post{concat} PRIVMSG {target} :{line.removeprefix('+')}")
    client.send("BATCH -post")


@pytest.mark.parametrize("game", ["direct"], indirect=True)
async def test_a_post_of_several_lines_is_one_post(game):
    _, gm, ida = game
    post(gm, "nightref", "!handout new Letter", "Come at once.", "", "roll away the st", "+one")
    await gm.hears("gm", "Letter")
    await gm.ask(ROOM, "!handout show Letter", "roll away the stone")
    assert len(gm.heard("gm")) == 1

    await gm.ask(ROOM, "!story on")
    post(ida, ROOM, "The door creaks.", "(( back soon,", "the kettle is on ))")
    await ida.ask("nightref", "find creaks", "The door creaks")
    assert "is on" not in await ida.ask("nightref", "find kettle")
    post(ida, ROOM, "nightref: roll 1d1+10", "!roll 1d1+20")
    await gm.hears(ROOM, "= 21")


async def test_a_post_keeps_its_account_and_reply_and_its_history_is_not_obeyed(
    ergo, connect, launch
):
    ida = await connect(ergo, "ida", ROOM)
    ida.send("CAP REQ :message-tags batch draft/multiline")
    ida.say("NickServ", "REGISTER a-long-password")
    await ida.expect("NOTICE", lambda line: "logged in" in line.text)
    bot = await launch(ergo, ROOM)
    post(ida, ROOM, "one", "two", tags="@+draft/reply=earlier ")
    message = await bot.heard()
    assert (message.text, message.reply.ref) == ("one\ntwo", "earlier")
    assert message.sender.login == "home/ida"
    assert message.ref

    bot.adapter._session.output.write(f"CHATHISTORY LATEST {ROOM} * 10")
    await bot.deliver(ROOM, "The server has played it back by now.")
    assert (await bot.hears(ida, ROOM, "now")).text == "now"


@pytest.fixture
async def bounced(ergo, connect, launch, tidy, tmp_path):
    ida = await connect(ergo, "ida", ROOM)
    soju = tidy.enter_context(Soju(tmp_path / "soju", ergo))
    return soju, await launch(soju, ROOM, **soju.login), ida


async def test_behind_soju_a_refused_line_waits_and_no_backlog_is_obeyed(bounced):
    _, bot, ida = bounced
    ida.send(f"MODE {ROOM} +m")
    await bot.woken(ROOM)
    with pytest.raises(Unreachable):
        await bot.deliver(ROOM, "Hello?")
    ida.send(f"MODE {ROOM} +v nightref")
    await ida.sync()
    await bot.insist(ROOM, "one\ntwo")
    await ida.hears(ROOM, "two")
    assert ida.heard(ROOM) == ["one", "two"]

    await bot.stop()
    ida.say(ROOM, "said while the bot was away")
    await ida.sync()
    await bot.start()
    assert (await bot.hears(ida, ROOM, "now")).text == "now"


async def test_behind_soju_talk_does_not_use_up_the_pace(bounced, launch):
    soju, first, ida = bounced
    await first.stop()
    bot = await launch(soju, ROOM, lines_per_second=1, **soju.login)
    for number in range(100):
        await bot.hears(ida, ROOM, f"talk {number}")
    await bot.deliver(ROOM, "at once")


async def test_behind_soju_a_line_is_kept_when_the_network_goes(ergo, bounced, caplog):
    soju, bot, _ = bounced
    await bot.deliver(ROOM, "ready")
    ergo.freeze()
    receipt = await bot.send(ROOM, "Anyone?")
    await asyncio.to_thread(ergo.stop)
    await until(lambda: "the bouncer is not connected" in caplog.text)
    assert not receipt.done()
    with pytest.raises(SetupError, match="the bouncer is not connected"):
        await diagnose(soju, **soju.login)
