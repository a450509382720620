"""An encrypted game, with a player in the real Hydrogen."""

import re

from tests.support.hydrogen import hydrogen
from tests.support.matrix import Player
from tests.support.pictures import png
from tests.support.processes import BotProcess


async def test_an_encrypted_game_in_hydrogen(synapse, tmp_path):
    me, player = synapse.register("Nightref"), synapse.register("Ida")
    with BotProcess(tmp_path / "bot", synapse.section(me)) as bot:
        async with Player(synapse, "Gwen") as gm, hydrogen(synapse, player) as ida:
            room = await gm.create_room(me.id, player.id, encrypted=True, name="The Lodge")
            await gm.sees(room, me.id)
            await ida.accept_invitation("The Lodge")
            await gm.ask(room, '!campaign new "The Lodge" dead-of-night', "The Lodge", me.id)
            await ida.say("!char new Ida identify=6 escape=7 assault=4")
            await gm.hears(room, "Ida", sender=me.id)

            await gm.say(room, "!call Ida escape")
            await (await ida.sees("🎲")).get_by_role("button", name="🎲").click()
            check = await (await ida.sees("2d10 [")).inner_text()
            assert re.search(r"2d10 \[\d+, \d+\].* = \d+ vs 15.*(succeeds|fails)", check)

            await ida.send_picture(png(1))
            await ida.say("!char portrait")
            await ida.sees("has a portrait")
            await gm.hears(room, "has a portrait", sender=me.id)
            await gm.say(room, "!sheet Ida")
            portrait = await gm.hears(room, sender=me.id)
            assert (portrait["msgtype"], "file" in portrait) == ("m.image", True)

            chat = await gm.create_room(me.id, direct=True, encrypted=True)
            await gm.sees(chat, me.id)
            await gm.say(chat, "!whisper Ida The owl is your brother.")
            await ida.accept_invitation("Nightref")
            await ida.sees("The owl is your brother.")
            caption = "!whisper Ida This is his face."
            await gm.upload(chat, "owl.png", png(2), msgtype="m.image", caption=caption)
            assert await ida.sees_picture("This is his face.") == [3, 2]
            await ida.say("whisper gm I knew it.")
            await gm.hears(chat, "I knew it.", sender=me.id)

            bot.kill()
            await ida.open("The Lodge")
            await ida.say("!roll 1d1+41")
            bot.start()
            await ida.sees("= 42")
            await ida.say("!x")
            await ida.sees("X-card")
            table = await ida.timeline()
    assert "brother" not in table
    assert "The sender hasn't sent us the key" not in table
    assert "Traceback" not in bot.log
