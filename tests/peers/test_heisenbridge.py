"""The whole bot on each side of Heisenbridge, with players on the other."""

import contextlib
import re

import pytest

from tests.support.heisenbridge import NICK, Heisenbridge
from tests.support.irc_servers import Ngircd
from tests.support.matrix import Player
from tests.support.processes import BotProcess

CHANNEL = "#lodge"
UNLIMITED = "[limits]\ncommands_per_minute = 0\n"
NO_PRIVATE = "I cannot answer you in private"


@pytest.fixture
async def bridged(tmp_path, connect):
    """The bridge, an IRC server, a person in its channel, and one in the room tied to that."""
    async with contextlib.AsyncExitStack() as stack:
        bridge = stack.enter_context(Heisenbridge(tmp_path))
        server = stack.enter_context(Ngircd(tmp_path / "ngircd"))
        await bridge.start()
        owner = Player(bridge.synapse, "Owner", user=bridge.owner, encryption=False)
        await bridge.connect(await stack.enter_async_context(owner), server)
        on_irc = await connect(server, "bram", CHANNEL)
        on_matrix = await stack.enter_async_context(Player(bridge.synapse, "Ida Holt"))
        room = await on_matrix.create_room(preset="public_chat")
        await bridge.plumb(on_matrix, room, CHANNEL)
        await on_irc.expect("JOIN", lambda line: line.nick == NICK)
        yield bridge, server, on_irc, on_matrix, room


async def test_the_bot_on_matrix_plays_with_someone_on_irc(bridged, tmp_path):
    bridge, _, bram, gm, room = bridged
    bram.bot = NICK
    user = bridge.synapse.register("Nightref")
    with BotProcess(tmp_path / "bot", bridge.synapse.section(user) + UNLIMITED) as bot:
        await gm.invite(room, user.id)
        await gm.sees(room, user.id)
        await gm.ask(room, "!campaign new Lodge dead-of-night", "begins")
        await bram.ask(CHANNEL, "!char new Bram identify=6 escape=7 assault=4", "plays")
        await gm.ask(room, "!scene start The cellar", "The cellar")
        await bram.ask(CHANNEL, "!spend inspiration assault", "SP 5→4")
        await bram.ask(CHANNEL, "!catchup", NO_PRIVATE)
        chat = await gm.create_room(user.id, direct=True)
        await gm.sees(chat, user.id)
        await gm.ask(chat, "whisper Bram The owl is your brother", "I cannot whisper to bram")
        await bram.ask(CHANNEL, "!x", "The game is paused")
        assert not re.search("brother", "".join(line.text for line in bram.lines))
        assert "Traceback" not in bot.log


async def test_the_bot_on_irc_plays_with_someone_on_matrix(bridged, tmp_path):
    bridge, server, gm, ida, room = bridged
    config = f'{server.section(CHANNEL)}relay_bots = ["{NICK}!*@*"]\n{UNLIMITED}'
    with BotProcess(tmp_path / "bot", config) as bot:
        await gm.sees_bot_join(CHANNEL)
        await gm.ask(CHANNEL, "!campaign new Lodge dead-of-night", "begins")
        await ida.ask(room, "!char new Ida identify=6 escape=7 assault=4", "Ida Holt plays")
        await ida.send(room, {"msgtype": "m.emote", "body": "leaps [[1d1+40]]"})
        assert "Ida" in (await ida.hears(room, "= 41"))["body"]

        gm.say(CHANNEL, "Roll for it.")
        await ida.reply(room, await ida.finds(room, "Roll for it."), "!roll 1d1+41")
        await ida.hears(room, "= 42")
        await ida.edit(room, await ida.say(room, "roll 1d1+42"), "!roll 1d1+42")
        await ida.hears(room, "Send the whole command again, Ida Holt")
        await bridge.order(f"ROOM {CHANNEL} PREFIXALL --enable", "enabled")
        await ida.ask(room, "She runs.\n!roll 1d1+43", "= 44")

        await ida.ask(room, "!catchup", NO_PRIVATE)
        await gm.ask("nightref", "whisper Ida Run.", "I cannot whisper to Ida Holt")
        assert "Traceback" not in bot.log
