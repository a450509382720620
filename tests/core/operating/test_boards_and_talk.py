"""Boards and relayed talk, in the running bot."""

import asyncio
import re

import pytest

from nightref._runtime import boards
from nightref._runtime.config import Config
from nightref.adapter import plain_text
from tests.core.operating.rig import Running, Wire, configure
from tests.support.irc import until


class BoardWire(Wire):
    takes_boards = True

    def __init__(self, config, host):
        super().__init__(config, host)
        self.boards = []

    def show_board(self, room, spans):
        self.boards.append((room, spans and plain_text(spans)))

    async def shows(self, text, room="#a"):
        await until(lambda: any(r == room and text in str(s) for r, s in self.boards[-1:]))
        return self.boards[-1][1]


@pytest.fixture
async def start(tmp_path, monkeypatch):
    monkeypatch.setattr(boards, "GATHER_SECONDS", 0.01)
    started = []

    async def start(adapter, url=None):
        for running in started:
            await running.stop()
        config = configure(tmp_path, url, adapter=adapter)
        started[:] = [Running(Config(config.data, config.settings, config.networks))]
        return (await started[0].playing()).wire

    yield start
    for bot in started[:1]:
        await bot.abort()


async def test_a_board_follows_the_game_and_nothing_secret(start, url):
    wire = await start(BoardWire, url)
    await wire.ask("!campaign new Lodge dead-of-night")
    await wire.ask("!char new Ida", who="ida")
    assert "GM" in await wire.ask("!board on", who="ida")
    assert "is off" in await wire.ask("!board", who="ida")
    await wire.ask("!board on")
    await wire.shows("Ida 5 SP")
    for secret in ("monster new Owlman", "sp Owlman -1", "whisper Ida Run", "note Hm", "status"):
        await wire.ask(secret, None)
        await asyncio.sleep(0.03)
    await wire.ask("!scene start Porch\n!sp Ida -1\n!call Ida escape")
    board = await wire.shows("Ida 4 SP")
    assert board == "Lodge, scene 1: Porch.\nTension 3/12.\nIda 4 SP.\nStill to roll: Ida."
    assert len(wire.boards) == 2

    wire = await start(BoardWire, url)
    assert await wire.shows("Ida") == board
    wire.host.move_room("#a", "#b")
    await wire.shows("Ida 4 SP", "#b")
    await wire.ask("!campaign end", "#b")
    await wire.shows("No campaign", "#b")
    await wire.ask("!campaign resume", "#b")
    await wire.shows("Ida 4 SP", "#b")
    assert "GM" in await wire.ask("!board off", "#b", "ida")
    await wire.ask("!board off", "#b")
    await until(lambda: wire.boards[-1] == ("#b", None))


async def test_a_network_without_edits_says_so(start):
    wire = await start(Wire)
    await wire.ask("!campaign new Lodge dead-of-night")
    assert "cannot edit" in await wire.ask("!board on")


async def test_an_action_arrives_before_its_roll_but_a_flood_of_talk_does_not(start):
    wire = await start(Wire)
    await wire.ask("!campaign new Lodge dead-of-night\n!relay on")
    code = re.search(r"code (\S+)", await wire.ask("link", None))[1]
    await wire.ask(f"!link {code}", "#b")

    async def heard(*posts):
        wire.stuck.add("#b")
        wire.tries.clear()
        await wire.say("!gm")
        await until(lambda: any(parcel.room == "#b" for parcel in wire.tries))
        wire.parcels.clear()
        for post in posts:
            await wire.say(post)
        wire.stuck.clear()
        await until(lambda: len(wire.lines("#b")) > "\n".join(posts).count("\n") + 1)
        return [line.rpartition(" ")[2] for line in wire.lines("#b")[1:]]

    post = "run\n!roll 1d1\njump\n!roll 1d1+1\nhide"
    assert await heard("well", post) == ["well", "run", "1", "jump", "2", "hide"]
    assert await heard(*"abcdefg", "run\n!roll 1d1") == ["run", "1", *"abcdefg"]
