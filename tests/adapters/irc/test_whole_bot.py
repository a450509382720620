"""`nightref run`, as a process of its own, against real servers."""

import asyncio
import re
import subprocess

import pytest

from tests.support.irc import until
from tests.support.irc_servers import Inspircd
from tests.support.processes import NIGHTREF, BotProcess


@pytest.fixture
def run(tidy, tmp_path):
    def run(section):
        config = f"{section}[limits]\ncommands_per_minute = 0\n"
        return tidy.enter_context(BotProcess(tmp_path / "bot", config))

    return run


@pytest.fixture
async def game(ngircd, connect, run):
    gm, ida = await connect(ngircd, "gm", "#lodge"), await connect(ngircd, "ida", "#lodge")
    bot = run(ngircd.section("#lodge"))
    await gm.sees_bot_join("#lodge")
    await gm.ask("#lodge", '!campaign new "The Lodge" dead-of-night', "The Lodge")
    await ida.ask("#lodge", "!char new Ida identify=6 escape=7 assault=4", "Ida")
    return bot, gm, ida


async def test_a_game_goes_on_after_a_kill_with_nothing_lost(game):
    bot, gm, ida = game
    await gm.ask("nightref", "monster new Owlman assault=4 sp=6", "Owlman")
    await gm.ask("#lodge", "!rules set rest_reminder 2s", "rest_reminder")
    await gm.ask("#lodge", "!scene start The cellar", "The cellar")
    await ida.ask("#lodge", "!spend inspiration assault", "SP 5→4")
    await ida.ask("#lodge", "!rest", "Ida")
    await until(lambda: "Well Rested" in " ".join(ida.heard("#lodge")))
    await gm.ask("#lodge", "!rules reset rest_reminder", "rest_reminder")
    await gm.ask("#lodge", "!scene start The stairs", "The stairs")
    check = await ida.ask("#lodge", "nightref: check escape", " vs 15")
    assert re.search(r"2d10 \[\d+, \d+\].* = \d+ vs 15.*(succeeds|fails)", check)
    before = await ida.ask("#lodge", "!status", "Tension")

    bot.kill()
    bot.start()
    await gm.sees_bot_join("#lodge")
    await ida.ask("#lodge", "!roll 1d1+98", "= 99")
    assert await ida.ask("#lodge", "!status", "Tension") == before
    await gm.ask("nightref", "sheet Owlman", "6 SP")
    await ida.ask("#lodge", "!spend inspiration escape", "SP ")
    await gm.ask("#lodge", "!undo")
    assert await ida.ask("#lodge", "!status", "Tension") == before
    assert not any("6 SP" in line and "Owlman" in line for line in ida.heard("#lodge"))
    assert "Traceback" not in bot.log


async def test_a_reminder_outlives_a_kill(game):
    bot, gm, ida = game
    await gm.ask("#lodge", "!rules set rest_reminder 2s", "rest_reminder")
    await gm.ask("#lodge", "!scene start The cellar", "The cellar")
    await ida.ask("#lodge", "!rest", "Ida")
    bot.kill()
    bot.start()
    await until(lambda: "Well Rested" in " ".join(ida.heard("#lodge")))


async def test_a_stranger_on_a_players_nick_gets_no_sheet_seat_or_whisper(game, ngircd, connect):
    _, gm, ida = game
    await gm.ask("nightref", "monster new Owlman assault=4 sp=6", "Owlman")
    await gm.ask("#lodge", "!scene start The cellar", "The cellar")
    await ida.quit()
    false_ida = await connect(ngircd, "ida", "#lodge", user="mallory")
    await gm.ask("nightref", "whisper Ida The owl is your brother")
    assert "SP 5→4" not in await false_ida.ask("#lodge", "!spend inspiration assault")

    await gm.quit()
    false_gm = await connect(ngircd, "gm", "#lodge", user="mallory")
    await false_gm.ask("nightref", "sheet Owlman")
    await false_gm.ask("#lodge", "!scene start A coup")
    status = await false_gm.ask("#lodge", "!status", "Ida 5 SP")
    assert "A coup" not in status
    await false_ida.quit()
    assert not any(b"6 SP" in line.raw for line in false_gm.lines)
    assert not any(b"brother" in line.raw for line in false_ida.lines)

    ida = await connect(ngircd, "ida", "#lodge")
    await ida.hears("ida", "The owl is your brother")
    await ida.ask("#lodge", "!spend inspiration assault", "SP 5→4")


async def test_a_url_is_enough_to_start_and_sigterm_says_goodbye(ngircd, connect, tmp_path):
    ida = await connect(ngircd, "ida", "#lodge")
    url = f"irc://{ngircd.host}:{ngircd.port}/#lodge"
    command = [*NIGHTREF, "run", "--data", tmp_path / "data", url]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.DEVNULL) as bot:
        try:
            await ida.sees_bot_join("#lodge")
            await ida.ask("#lodge", "!roll 2d1+5", "= 7")
            bot.terminate()
            assert "Good night" in (await ida.expect("QUIT")).text
            assert bot.wait(30) == 0
        finally:
            bot.kill()


@pytest.mark.slow
async def test_ten_busy_channels_never_get_the_bot_dropped(tmp_path, tidy, connect, run):
    """This server drops a client that gets ten lines ahead of one a second."""
    server = tidy.enter_context(Inspircd(tmp_path, services=False, stock_limits=True))
    rooms = [f"#table{n}" for n in range(10)]
    players = await asyncio.gather(*(connect(server, f"p{room[1:]}", room) for room in rooms))
    run(server.section(*rooms, lines_per_second=1))

    async def play(player, room):
        await player.sees_bot_join(room)
        for n in (1, 2, 3):
            player.say(room, f"!roll 1d1+{n}00")
        async with asyncio.timeout(90):
            while "= 301" not in " ".join(player.heard(room)):
                await player.hears(room, deadline=None)
        assert re.findall(r"= (\d+)", " ".join(player.heard(room))) == ["101", "201", "301"]

    await asyncio.gather(*map(play, players, rooms))
    assert not any(line.command == "QUIT" for player in players for line in player.lines)
