"""The whole bot on Ergo, directly and behind soju."""

import pytest

from tests.support.irc_peers import Soju
from tests.support.processes import BotProcess

ROOM = "#lodge"


@pytest.fixture(params=["direct", "behind soju"])
async def game(request, ergo, connect, tidy, tmp_path):
    gm, ida = await connect(ergo, "gm", ROOM), await connect(ergo, "ida", ROOM)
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
