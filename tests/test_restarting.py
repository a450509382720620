"""One bot with every part in use plays, restarts and passes the doctor.

scripts/test-versions runs this on the lowest and the newest versions that we allow.
"""

import asyncio
import json
import re

import aiohttp
import pytest

from tests.core.operating.rig import nightref
from tests.support.irc import IrcClient
from tests.support.irc_servers import Ngircd
from tests.support.matrix import Player
from tests.support.processes import BotProcess, free_port


@pytest.fixture
def servers(synapse, postgres, tmp_path):
    with Ngircd(tmp_path / "ngircd") as ngircd:
        yield synapse, ngircd, postgres


async def fetch(url):
    async with aiohttp.request("GET", url, raise_for_status=True) as response:
        return await response.text()


@pytest.mark.slow
async def test_it_plays_restarts_moves_to_postgres_and_passes_the_doctor(servers, tmp_path):
    synapse, ngircd, postgres = servers
    user, health = synapse.register("Nightref"), free_port()
    sections = f"[web]\nlisten = {free_port()}\n[health]\nlisten = {health}\n"
    sections += synapse.section(user) + ngircd.section("#lodge")
    bot = BotProcess(tmp_path / "bot", sections, fresh=True)
    bram = await IrcClient.connect(ngircd, "bram", "#lodge")

    async def command(name):
        done = await asyncio.to_thread(nightref, name, "--config", bot.config, fresh=True)
        assert done.returncode == 0, done.stdout
        return done.stdout

    async def plays_on(count):
        await bram.sees_bot_join("#lodge")
        await bram.ask("#lodge", "!clock tick Alarm", f"Alarm {count}→{count + 1}")
        await ida.ask(room, "!sp Ida -1", f"SP {5 - count}→{4 - count}", user.id)
        assert "Lodge" in await fetch(page)
        assert json.loads(await fetch(f"http://127.0.0.1:{health}/health"))["ok"]
        assert "campaigns: 2 can be played" in await command("doctor")

    async with Player(synapse, "Ida") as ida:
        with bot:
            await bram.sees_bot_join("#lodge")
            await bram.ask("#lodge", "!campaign new Lodge blades", "Lodge")
            await bram.ask("#lodge", "!clock new Alarm 4", "Alarm")
            await bram.ask("#lodge", "!odds 2d6 >= 7", "58.3%")
            await bram.ask("#lodge", "!timezone Europe/Kyiv", "Kyiv")
            await bram.ask("#lodge", "!remind in 1s the clock strikes", "Reminder")
            await bram.hears("#lodge", "): the clock strikes")
            page = re.search(r"http://\S+\w", await bram.ask("#lodge", "!page", "http://"))[0]
            room = await ida.create_room(user.id, encrypted=True)
            await ida.sees(room, user.id)
            await ida.ask(room, "!campaign new Woods dead-of-night", "Woods", user.id)
            await ida.ask(room, "!char new Ida", "plays Ida", user.id)

            assert await asyncio.to_thread(bot.stop) == 0
            bot.start()
            await plays_on(0)

            assert await asyncio.to_thread(bot.stop) == 0
            database = f'database = "{postgres.new_database()}"\n'
            bot.config.write_text(database + bot.config.read_text())
            assert "Moved 2 campaigns" in await command("move")
            bot.start()
            await plays_on(1)
            assert "Wrote" in await command("backup")
    bram.close()
    assert "Traceback" not in bot.log
