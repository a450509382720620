"""Two weeks by post, in linked rooms on Synapse and ngIRCd, by a clock that the test moves."""

import asyncio
import re
import time
from contextlib import AsyncExitStack

import pytest

from nightref._runtime.bot import Bot
from nightref._runtime.config import load_config
from nightref._runtime.service import Service
from tests.support.irc import IrcClient, until
from tests.support.irc_servers import Ngircd
from tests.support.matrix import Player

LODGE = "#lodge"
HOUR, DAY = 3600, 86_400


class Referee:
    """The whole bot, in this process. Day 0 began 15 days ago, so that no message is too old."""

    def __init__(self, config):
        self._config = config
        self._day_0 = (time.time() // DAY - 15) * DAY
        self.set_clock(0, 12)

    def set_clock(self, day, hour):
        self._offset = self._day_0 + day * DAY + hour * HOUR - time.time()

    def now(self):
        return time.time() + self._offset

    async def start(self):
        self._service = Service(load_config(self._config, None))
        self._task = asyncio.create_task(self._service.run())
        await until(lambda: self._service.bot or (self._task.done() and self._task.result()))
        self.bot = self._service.bot
        await until(lambda: all(adapter.connected for adapter in self.bot.adapters.values()))

    async def stop(self):
        self._service.stop()
        await self._task

    async def at(self, day, hour):
        self.set_clock(day, hour)
        await self.bot.fire_timers()


@pytest.mark.slow
async def test_two_weeks_by_post_with_a_restart(synapse, tmp_path, monkeypatch):
    async with AsyncExitStack() as stack:
        ngircd = stack.enter_context(Ngircd(tmp_path / "ngircd"))
        user = synapse.register("Nightref")
        me, config = user.id, tmp_path / "nightref.toml"
        config.write_text(f'data = "data"\n{synapse.section(user)}\n{ngircd.section(LODGE)}\n')
        gm, ida = [await stack.enter_async_context(Player(synapse, n)) for n in ("Gwen", "Ida")]
        bram = await IrcClient.connect(ngircd, "bram", LODGE)
        stack.callback(bram.close)
        referee = Referee(config)
        monkeypatch.setattr(Bot, "now", lambda _: referee.now())
        await referee.start()
        stack.push_async_callback(referee.stop)

        room = await gm.create_room(me, ida.id, encrypted=True)
        await asyncio.gather(ida.join(room), gm.sees(room, me), bram.sees_bot_join(LODGE))

        async def both_hear(text):
            await bram.hears(LODGE, text)
            return await ida.hears(room, text, sender=me)

        async def post(player, text):
            """The relay shows that the bot has read it."""
            await player.say(room, text)
            await bram.hears(LODGE, text)

        await gm.ask(room, "!campaign new Lodge horrors", "begins", me)
        await gm.say(room, "!link")
        chat = await gm.accept_invitation()
        code = re.search(r"code (\S{14})", (await gm.hears(chat, "code"))["body"])[1]
        bram.say(LODGE, f"!link {code}")
        await both_hear("unencrypted")
        await ida.ask(room, "!char new Ida", "plays Ida", me)
        await bram.ask(LODGE, "!char new Bram", "plays Bram")
        await bram.ask(LODGE, "!quiet 08:00-18:00", "quiet hours")
        await gm.say(room, "!rules preset play-by-post\n!relay on\n!story on\n!scene start Cellar")
        await both_hear("Scene 1")
        await gm.say(room, "!ask all Something wet slides down the stair.")
        assert (await both_hear("waits for your post"))["m.mentions"] == {"user_ids": [ida.id]}

        await referee.at(0, 20)
        await post(ida, "I hold the lantern higher. ((back tomorrow))")
        bram.say(LODGE, "// thinking")
        await ida.hears(room, "thinking")
        await referee.at(1, 13)
        await bram.ask("nightref", "owed", "Lodge waits for Bram's post")
        assert not any("story waits" in line for line in bram.heard(LODGE))
        await referee.at(1, 19)
        assert (await both_hear("The story waits for bram"))["m.mentions"] == {}
        await referee.at(2, 20)
        await gm.hears(chat, "not brought a post from Bram")
        await bram.ask("nightref", "catchup", "I hold the lantern higher")
        bram.say(LODGE, "I bar the door.")
        assert (await both_hear("Everyone has posted"))["m.mentions"] == {"user_ids": [gm.id]}

        # The bot is down for two days. Ida posts meanwhile, and Bram's nudge falls due.
        await referee.at(3, 20)
        await gm.say(room, "!ask all The door bulges.")
        await both_hear("The door bulges")
        await ida.ask(room, "!away 3d", "is away", me)
        await referee.stop()
        await ida.say(room, "I climb the coal chute.")
        referee.set_clock(5, 21)
        await referee.start()
        await both_hear("The story waits for bram")
        await bram.hears(LODGE, "coal chute")
        bram.say(LODGE, "!pass")
        await both_hear("Everyone has posted")

        # A pause of three days does not count against a called check.
        await referee.at(6, 21)
        await gm.say(room, "!call Ida vigor vs 1\n!pause")
        await both_hear("Paused")
        await referee.at(9, 21)
        await gm.say(room, "!resume")
        await both_hear("goes on")
        await referee.at(10, 22)
        await bram.hears(LODGE, "The story waits for Ida")
        await ida.react(room, await ida.finds(room, "The story waits for Ida"), "🎲")
        await both_hear("Ida rolls")

        await referee.at(13, 23)
        await gm.hears(chat, "Lodge has been silent for 3d")
        await referee.at(14, 23)
        await gm.say(chat, "export")
        chronicle = (await gm.download(await gm.hears(chat, "chronicle"))).decode()
        posts = ("hold the lantern higher", "bar the door", "climb the coal chute")
        assert sorted(posts, key=chronicle.index) == list(posts)
        assert not re.search("back tomorrow|thinking", chronicle)
        assert sum("The story waits" in line for line in bram.heard(LODGE)) == 3
        assert sum("silent" in message["body"] for message in gm.messages(chat)) == 1
