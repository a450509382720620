"""One game, from an encrypted Matrix room and an IRC channel at once, on real servers."""

import asyncio
import re

import pytest

from tests.support.irc import IrcClient, until
from tests.support.irc_servers import Ngircd
from tests.support.matrix import Player
from tests.support.processes import BotProcess

LODGE = "#lodge"
CODE = r"code (\w{4}-\w{4}-\w{4})"


@pytest.fixture
def servers(synapse, tmp_path):
    with Ngircd(tmp_path / "ngircd") as ngircd:
        user = synapse.register("Nightref")
        config = f"{synapse.section(user)}\n{ngircd.section(LODGE)}\n"
        with BotProcess(tmp_path / "bot", config) as bot:
            yield synapse, ngircd, bot, user.id


async def arrive(ngircd, nick):
    client = await IrcClient.connect(ngircd, nick, LODGE, user=nick)
    await until(
        lambda: any(
            re.search(rb"^:nightref!.* JOIN| 353 .*nightref", line.raw) for line in client.lines
        )
    )
    return client


async def test_a_game_goes_on_through_a_restart_of_the_bot_and_of_each_server(servers):
    synapse, ngircd, bot, me = servers
    async with Player(synapse, "Gwen") as gm, Player(synapse, "Ida") as ida:
        room = await gm.create_room(me, ida.id, encrypted=True)
        await ida.join(room)
        await gm.sees(room, me)
        bram = await arrive(ngircd, "bram")

        async def both_hear(text):
            await ida.hears(room, text, sender=me)
            await bram.hears(LODGE, text)

        await gm.ask(room, "!campaign new Lodge dead-of-night", "begins", me)
        await gm.say(room, "!link")
        chat = await gm.accept_invitation()
        code = re.search(CODE, (await gm.hears(chat, "code"))["body"])[1]
        bram.say(LODGE, f"!link {code}")
        await both_hear("unencrypted")
        await ida.say(room, "!char new Ida escape=7")
        await both_hear("plays Ida")
        bram.say(LODGE, "!char new Bram assault=7")
        await both_hear("plays Bram")
        await gm.ask(chat, "monster new Owlman vulnerability=silver", "silver", me)

        await gm.say(room, "!relay on")
        await both_hear("relayed")
        bram.say(LODGE, "is <b>anyone</b> there @room")
        relayed = await ida.hears(room, "<bram> is <b>anyone</b>", sender=me)
        assert "<b>anyone" not in relayed["formatted_body"]
        assert relayed["m.mentions"] == {}
        await ida.say(room, "only the wind")
        await bram.hears(LODGE, "<Ida> only the wind")

        bram.say(LODGE, "!spend inspiration assault")
        await both_hear("SP 5→4")
        bot.kill()
        await ida.say(room, "!spend hold")
        bot.start()
        await ida.hears(room, "is cancelled", sender=me)
        await bram.hears(LODGE, "is cancelled")

        # A whisper for someone who is offline waits, and its sender is told.
        await bram.quit()
        await gm.ask(chat, "whisper Bram The owl knows you", "cannot be reached", me)
        await asyncio.to_thread(ngircd.restart)
        before, bram = bram, await arrive(ngircd, "bram")
        await bram.hears("bram", "The owl knows you")

        synapse.stop()
        assert "SP 4→3" in await bram.ask(LODGE, "!spend hold", "is restored")
        await asyncio.to_thread(synapse.start)
        await ida.hears(room, "is restored", sender=me)
        await gm.say(chat, "whisper Ida The owl is your brother")
        await ida.hears(await ida.accept_invitation(), "The owl is your brother")
        await ida.say(room, "!status")
        await both_hear("Ida 4 SP; Bram 3 SP")

        in_the_open = str([ida.messages(room), before.heard(LODGE), bram.heard(LODGE)])
        assert not re.search(f"silver|Owlman|The owl|{code}", in_the_open)
        assert str(ida.messages(room)).count("'body': \"Bram to Ida") == 1
        bram.close()


@pytest.mark.slow
async def test_a_nudge_notifies_its_person_and_an_export_arrives_encrypted(servers):
    synapse, _, _, me = servers
    async with Player(synapse, "Gwen") as gm, Player(synapse, "Ida") as ida:

        async def highlights(player):
            found = await asyncio.to_thread(
                synapse.call,
                "GET",
                "/_matrix/client/v3/notifications?only=highlight",
                None,
                player.user.token,
            )
            return [each["event"]["content"]["body"] for each in found["notifications"]]

        # The server can see a mention only in a plain room. In an encrypted one, clients look.
        rooms = [await gm.create_room(me, ida.id, encrypted=sealed) for sealed in (False, True)]
        for room in rooms:
            await ida.join(room)
            await gm.sees(room, me)
            await gm.ask(room, "!campaign new Lodge dead-of-night", "begins", me)
            await ida.ask(room, "!char new Ivy", "plays Ivy", me)
            await gm.say(room, "!rules set nudge_after 2s\n!call all escape")
            nudge = await ida.hears(room, "The story waits", sender=me)
            assert (nudge["msgtype"], nudge["m.mentions"]) == ("m.text", {"user_ids": [ida.id]})
        assert sum("The story waits" in body for body in await highlights(ida)) == 1
        assert await highlights(gm) == []

        await ida.say(rooms[1], "!export")
        message = await ida.hears(rooms[1], "The chronicle", sender=me)
        assert "file" in message
        assert "url" not in message
        assert (await ida.download(message)).decode().startswith("# Lodge")


@pytest.mark.slow
async def test_a_shipped_scenario_runs_on_irc_and_then_from_that_preparation_on_matrix(servers):
    synapse, ngircd, _, me = servers
    title = "Left on the Number Nine"
    gwen, bram = await arrive(ngircd, "gwen"), await arrive(ngircd, "bram")
    await gwen.ask(LODGE, f"!scenario start {title}", "Terry Pickavance")
    await gwen.hears("gwen", "say this in the room")
    gwen.say("nightref", "handout new ticket One adult and one child.")
    await gwen.hears("gwen", "A new handout")
    await bram.ask(LODGE, "!char take Terry", "a crowbar")
    await bram.ask(LODGE, "!item drop crowbar", "no longer has")
    await gwen.ask(LODGE, "!scene next", "lock himself in")
    await gwen.hears("gwen", "the bell rings")
    await gwen.ask(LODGE, "!handout show byelaws", "shall not be left unattended")
    await gwen.ask(LODGE, "!call all identify", "calls for")
    await bram.ask(LODGE, "!check", "vs 15")
    await gwen.ask(LODGE, "!sp Terry 1", "→1")
    await gwen.ask(LODGE, "!clock tick Her List", "0→1 of 6")
    for number in range(2, 7):
        await gwen.ask(LODGE, "!scene next", f"Scene {number}:")
    await gwen.hears("gwen", "in a coat pocket a year later")
    await gwen.ask(LODGE, "!scene end", "Scene 6 ends")
    assert not re.search("Ozola|DECOY|One adult", str(bram.heard(LODGE)))

    async with Player(synapse, "Gwen") as gm, Player(synapse, "Ida") as ida:
        room = await gm.create_room(me, ida.id, encrypted=True)
        await ida.join(room)
        await gm.sees(room, me)
        await gm.say(room, "!iam")
        chat = await gm.accept_invitation()
        code = re.search(CODE, (await gm.hears(chat, "code"))["body"])[1]
        await gwen.ask("nightref", f"iam {code}", "one person")
        await gm.ask(room, f"!scenario start {title}", "Ready to play", me)
        await gm.hears(chat, "from your preparation")
        await ida.ask(room, "!char take Terry", "a crowbar", me)
        await ida.ask(room, "!status", "Terry Pickavance 5 SP", me)
        await ida.ask(room, "!handout byelaws", "No handout has been shown", me)
        await ida.ask(room, "!clock", "No clock is running", me)
        await gm.ask(room, "!handout show ticket", "One adult and one child", me)
        for number in range(1, 7):
            await gm.ask(room, "!scene next", f"Scene {number}:", me)
        await gm.hears(chat, "in a coat pocket a year later")
        await gm.ask(room, "!call all obscure vs Claimant risk", "calls for", me)
        await ida.ask(room, "!check", "vs 17", me)
        await gm.say(chat, "scenario save")
        await gm.hears(chat, "Which campaign")
        await gm.say(chat, "2")
        file = await gm.download(await gm.hears(chat, "The preparation of"))
        assert 'ticket = "One adult and one child."' in file.decode()
        assert not re.search("Ozola|DECOY", str(ida.messages(room)))
    gwen.close()
    bram.close()
