"""`nightref run`, as a process of its own, against Synapse."""

import re
from contextlib import ExitStack

import pytest

from tests.support.matrix import Player
from tests.support.pictures import png
from tests.support.processes import BotProcess
from tests.support.synapse import Synapse


@pytest.fixture
def run(tmp_path):
    with ExitStack() as stack:

        def run(server):
            user = server.register("Nightref")
            config = f"{server.section(user)}[limits]\ncommands_per_minute = 0\n"
            bot = stack.enter_context(BotProcess(tmp_path / "bot", config))
            bot.user = user
            return bot

        yield run


async def open_table(bot, gm, *players, **options):
    room = await gm.create_room(bot.user.id, *(player.id for player in players), **options)
    for player in players:
        await player.join(room)
    await gm.sees(room, bot.user.id)
    await gm.ask(room, '!campaign new "The Lodge" dead-of-night', "The Lodge", bot.user.id)
    return room


def totals(player, room, bot):
    answers = "\n".join(message["body"] for message in player.messages(room, bot.user.id))
    return [int(total) for total in re.findall(r"= (\d+)", answers)]


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize("encrypted", [False, True], ids=["plain", "encrypted"])
async def test_pictures_go_both_ways(run, synapse, person, encrypted):
    bot, gm = run(synapse), await person("Gwen")
    room, me = await open_table(bot, gm, encrypted=encrypted), bot.user.id

    def upload(seed, **more):
        return gm.upload(room, "the killer.png", png(seed), msgtype="m.image", **more)

    await gm.ask(room, "!char new Gwen", "Gwen", me)
    replied_to = await upload(0)
    await upload(1, caption="!handout new map1 The cellar")
    await gm.reply(room, replied_to, "!handout new map0 The cellar")
    await upload(2)
    await gm.say(room, "!handout new map2 The cellar")
    await upload(3, caption="What a view")
    await gm.say(room, "!handout new map3 The cellar")
    for seed in range(3):
        await gm.say(room, f"!handout show map{seed}")
        shown = await gm.hears(room, f"map{seed}\nThe cellar", sender=me)
        assert shown["msgtype"] == "m.image"
        assert shown["info"] == {"mimetype": "image/png", "size": len(png(seed)), "w": 3, "h": 2}
        assert ("file" in shown, "url" in shown) == (encrypted, not encrypted)
        assert await gm.download(shown) == png(seed)
    await gm.say(room, "!handout show map3")
    assert (await gm.hears(room, "map3", sender=me))["msgtype"] != "m.image"

    await gm.upload(room, "me.png", b"<html>", caption="!char portrait", msgtype="m.image")
    await gm.hears(room, "not a PNG", sender=me)
    await gm.say(room, "!char portrait", msgtype="m.image", filename="me.png", url="mxc://")
    await gm.hears(room, "could not fetch me.png", sender=me)
    assert "Traceback" not in bot.log


@pytest.mark.slow
async def test_an_encrypted_game_goes_on_after_a_kill_with_nothing_lost(run, synapse, person, ida):
    bot, gm = run(synapse), await person("Gwen")
    room = await open_table(bot, gm, ida, encrypted=True)
    chat = await gm.create_room(bot.user.id, direct=True, encrypted=True)
    await gm.sees(chat, bot.user.id)

    async def ask(player, text, expected, where=room):
        return await player.ask(where, text, expected, bot.user.id)

    await ask(ida, "!char new Ida identify=6 escape=7 assault=4", "Ida")
    await ask(gm, "monster new Owlman assault=4 sp=6", "Owlman", chat)
    await ask(gm, "!scene start The porch", "The porch")
    await ask(ida, "!spend inspiration assault", "SP 5→4")
    await ask(gm, "!rules set rest_reminder 2s", "rest_reminder")
    await ask(gm, "!scene start The cellar", "The cellar")
    await ida.hears(room, "Well Rested", sender=bot.user.id)
    check = await ask(ida, "Nightref: check escape", " vs 15")
    assert re.search(r"2d10 \[\d+, \d+\].* = \d+ vs 15.*(succeeds|fails)", check)
    await gm.say(chat, "whisper Ida The owl is your brother")
    await ask(gm, "!rules set rest_reminder 1h", "1h")
    before = await ask(ida, "!status", "/12")

    bot.kill()
    bot.start()
    assert await ask(ida, "!status", "/12") == before
    await ask(gm, "sheet Owlman", "6 SP", chat)
    await ida.hears(await ida.accept_invitation(), "The owl is your brother")
    await ask(ida, "!spend inspiration escape", "SP ")
    table = str(ida.messages(room))
    assert "brother" not in table
    assert "Owlman" not in table
    assert "Traceback" not in bot.log
    assert bot.user.password not in bot.log
    assert bot.stop() == 0


@pytest.mark.slow
async def test_commands_and_reminders_from_while_it_was_down_each_count_once(run, synapse, ida):
    bot = run(synapse)
    room = await open_table(bot, ida)
    await ida.ask(room, "!char new Ida identify=6 escape=7 assault=4", "Ida")
    await ida.ask(room, "!scene start The porch", "The porch")
    await ida.ask(room, "!spend inspiration assault", "SP 5→4")
    await ida.ask(room, "!rules set rest_reminder 2s", "rest_reminder")
    await ida.ask(room, "!scene start The cellar", "The cellar")
    bot.kill()
    for number in range(35):
        await ida.say(room, f"!roll 1d1+{number}")
    bot.start()
    await ida.until(lambda: totals(ida, room, bot))
    bot.kill()  # in the middle of answering
    bot.start()
    await ida.ask(room, "!roll 1d1+35", "= 36")
    assert totals(ida, room, bot) == list(range(1, 37))
    await ida.until(lambda: "Well Rested" in str(ida.messages(room)[6:]))


async def test_an_edit_mends_a_refused_command_and_never_rolls_again(run, synapse, ida):
    bot = run(synapse)
    room = await open_table(bot, ida)
    root = await ida.say(room, "A thread for dice")
    thread = {"m.relates_to": {"rel_type": "m.thread", "event_id": root}}
    typo = await ida.say(room, "!roll 1d", **thread)
    await ida.hears(room)
    await ida.edit(room, typo, "!roll 1d1+10")
    assert (await ida.hears(room, "= 11"))["m.relates_to"]["event_id"] == root
    await ida.edit(room, typo, "!roll 1d1+20")
    rolled = await ida.say(room, "!roll 1d1+30")
    await ida.edit(room, rolled, "!roll 1d1+40")
    await ida.reply(room, rolled, f"> <{ida.id}> !roll 1d1+30\n\n> !roll 1d1+50\n!roll 1d1+60")
    await ida.hears(room, "= 61")
    assert totals(ida, room, bot) == [11, 31, 61]


async def test_a_private_command_is_answered_in_the_chat_that_asked(run, synapse, ida):
    bot = run(synapse)
    chat = await ida.create_room(bot.user.id, direct=True)
    await ida.ask(chat, "roll 1d1+6", "= 7")


@pytest.mark.slow
async def test_a_declined_whisper_is_kept_through_a_kill_and_its_sender_told(
    run, synapse, person, ida
):
    bot, gm = run(synapse), await person("Gwen")
    room = await open_table(bot, gm, ida, encrypted=True)
    await ida.ask(room, "!char new Ida escape=7", "Ida", bot.user.id)
    chat = await gm.create_room(bot.user.id, direct=True, encrypted=True)
    await gm.say(chat, "whisper Ida The owl is your brother")
    (invitation,) = await ida.until(lambda: ida.client.invited_rooms)
    await ida.leave(invitation)
    await gm.hears(chat, "cannot be reached")
    bot.kill()
    bot.start()
    await ida.ask(room, "!roll 1d1+6", "= 7", bot.user.id)
    assert not ida.client.invited_rooms
    own = await ida.create_room(bot.user.id, direct=True, encrypted=True)
    await ida.hears(own, "The owl is your brother")
    assert "Traceback" not in bot.log


@pytest.mark.slow
async def test_with_default_limits_a_burst_is_answered_in_order_and_a_restart_survived(
    run, tmp_path
):
    with Synapse(tmp_path / "limited", default_limits=True) as server:
        bot = run(server)
        async with Player(server, "Ida") as ida:
            server.lift_limits(ida.user)
            room = await open_table(bot, ida)
            for number in range(30):
                await ida.say(room, f"!roll 1d1+{number}")
            await ida.hears(room, "= 30")
            assert len(ida.messages(room)) < 31  # so the limit was met
            server.stop()
            server.start()
            await ida.ask(room, "!roll 1d1+30", "= 31")
            assert totals(ida, room, bot) == list(range(1, 32))


async def test_the_story_follows_emphasis_pictures_edits_and_redactions(run, synapse, person, ida):
    bot, gm = run(synapse), await person("Gwen")
    room = await open_table(bot, gm, ida, encrypted=True)
    await ida.ask(room, "!char new Ida", "Ida", bot.user.id)
    await gm.ask(room, "!story on", "my store is not", bot.user.id)
    html = {"format": "org.matrix.custom.html", "formatted_body": "I <em>run</em> &amp; hide."}
    await ida.say(room, "I _run_ & hide.", **html)
    await ida.edit(room, await ida.say(room, "A nightjar."), "An owl.")
    for redacter in (ida, gm):
        event = await ida.say(room, "A curlew.")
        await redacter.api("PUT", "rooms", room, "redact", event, "1", body={})
    await ida.upload(room, "map.png", png(), msgtype="m.image")
    await ida.say(room, "!export")
    await ida.until(lambda: ida.messages(room, bot.user.id)[-1]["msgtype"] == "m.file")
    chronicle = (await ida.download(ida.messages(room, bot.user.id)[-1])).decode()
    posts = re.findall(r"\*\*Ida:\*\* (.*)", chronicle)
    assert posts == [r"I *run* \& hide.", "An owl.", r"\[picture\]"]


def formatted(body, markup):
    html = {"format": "org.matrix.custom.html", "formatted_body": markup}
    return {"msgtype": "m.text", "body": body, **html}


async def test_what_other_clients_write_is_read_as_it_was_seen(run, synapse, person):
    bot, gm = run(synapse), await person("Gwen")
    ida, twin = await person("Ida Smith"), await person("Ida Smith")
    room, me = await open_table(bot, gm, ida, twin), bot.user.id
    link = f'<a href="https://matrix.to/#/{ida.id}">'

    async def mention(text, expected=None, written="@[Ida Smith]", label="@[Ida Smith]"):
        await gm.send(room, formatted(text.format(written), text.format(f"{link}{label}</a>")))
        return expected and await gm.hears(room, expected, sender=me)

    await twin.ask(room, '!char new "Ida Smith"', "Ida Smith", me)
    await ida.ask(room, "!char new Nora", "Nora", me)
    await gm.ask(room, "!story on", "story", me)
    assert (await mention("!call {} escape", "Nora"))["m.mentions"] == {"user_ids": [ida.id]}
    await mention("!whisper {0} Run, {0}!")
    await ida.hears(await ida.accept_invitation(), "Run, Ida Smith!")
    await mention("The door opens for {}.", written=ida.id, label="Ida Smith")
    styles = "I <del>walk</del> <u>run</u>."
    await ida.send(room, formatted(styles, styles))
    typo = await ida.say(room, "I *hit* [[1d1+]]")
    mended = formatted(r"I _hit_ \[\[1d1+3\]\] \*", "I <em>hit</em> [[1d1+3]] *")
    relation = {"rel_type": "m.replace", "event_id": typo}
    await ida.say(room, "* I hit", **{"m.new_content": mended, "m.relates_to": relation})
    await ida.hears(room, "= 4", sender=me)
    await ida.say(room, "!export")
    await ida.until(lambda: ida.messages(room, me)[-1]["msgtype"] == "m.file")
    chronicle = (await ida.download(ida.messages(room, me)[-1])).decode()
    assert "The door opens for Ida Smith." in chronicle
    assert "I ~~walk~~ *run*." in chronicle
    assert r"I *hit* \[\[1d1+3\]\] \*" in chronicle
    await mention("!gm add {}", "is now a GM")
    await ida.ask(room, "!scene start The cellar", "The cellar", me)
    await twin.sync()
    assert not twin.client.invited_rooms
