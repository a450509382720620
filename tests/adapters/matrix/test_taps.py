"""Reactions and replies, on Synapse."""

import asyncio

import pytest

from nightref.adapter import Offer, Reference
from nightref_matrix import _pace
from nightref_matrix._client import RateLimited
from tests.support.processes import BotProcess
from tests.support.strict_client import StrictClient

CALL = Offer("1/call/1", "Roll", "check", "🎲")


def annotation(event, key):
    return {"m.relates_to": {"rel_type": "m.annotation", "event_id": event, "key": key}}


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize("encrypted", [False, True])
async def test_a_scene_is_played_without_typing(synapse, person, ida, bram, tmp_path, encrypted):
    user, gm = synapse.register("Nightref"), await person("Gwen")
    me = user.id
    with BotProcess(tmp_path / "bot", synapse.section(user)) as bot:
        room = await gm.create_room(me, ida.id, bram.id, encrypted=encrypted)
        await asyncio.gather(ida.join(room), bram.join(room), gm.sees(room, me))

        async def answer(player, text, expected):
            await player.say(room, text)
            return await gm.finds(room, expected, sender=me)

        async def tap(player, event, key, expected):
            reaction = await player.react(room, event, key)
            await gm.hears(room, expected, sender=me)
            return reaction

        await answer(gm, "!campaign new Lodge dead-of-night\n!scene start", "Scene 1")
        await answer(ida, "!char new Ida", "plays Ida")
        await answer(bram, "!char new Bram", "plays Bram")
        call = await answer(gm, "!call all escape", "calls for")
        await gm.until(lambda: gm.reactions(room, call, me) == ["🎲"])
        await gm.react(room, call, "🎲")
        first = await tap(ida, call, "🎲", "Ida rolls Escape")
        await tap(bram, call, "🎲\ufe0f", "Bram rolls Escape")
        second_call = await answer(gm, "!call Ida protect", "calls for")
        await ida.api("POST", "rooms", room, "redact", first)
        await ida.react(room, call, "🎲")
        idas = await answer(ida, "!claim cliche", "!approve")
        brams = await answer(bram, "!claim cliche", "!approve")
        roll = await answer(bram, "!roll 1d1+40", "= 41")
        await answer(bram, "!roll 1d1+50", "= 51")

        bot.kill()
        await ida.react(room, second_call, "🎲")
        await ida.react(room, idas, "👍")
        await gm.react(room, idas, "👍🏽")
        await gm.react(room, idas, "👍")
        await ida.react(room, roll, "🔁")
        await bram.react(room, roll, "🔁")
        await bram.react(room, roll, "🔁\ufe0f")
        bot.start()
        await gm.hears(room, "= 41", sender=me)

        late = await gm.reply(room, idas, "!approve")
        refusal = await gm.hears(room, "No request in that message", sender=me)
        assert refusal["m.relates_to"] == {"m.in_reply_to": {"event_id": late}}
        await tap(gm, brams, "👎", "Denied: Bram")
        night = await answer(gm, "!night in 3 days", "Can you come")
        await tap(ida, night, "🤔", "Maybe: Ida")
        await ida.say(room, "!x")
        card = await gm.hears(room, "X-card", sender=me)
        assert (card["msgtype"], card["m.mentions"]) == ("m.text", {"user_ids": [gm.id]})

        said = "\n".join(message["body"] for message in gm.messages(room, me))
        once = ("Ida rolls Escape", "Ida rolls Protect", "Approved for Ida", "Denied")
        assert [said.count(text) for text in (*once, "= 41", "Approved")] == [1, 1, 1, 1, 2, 1]
        assert gm.reactions(room, roll, me) == []
        assert "Traceback" not in bot.log


async def test_what_is_malformed_unknown_or_forged_is_passed_over(bot, ida, proxy):
    room = await bot.room_with(ida)
    await bot.send("Roll.", room=room, offers=(CALL,))
    call = await ida.finds(room, "Roll.")
    forged = await ida.say(room, "Roll.", **{"org.nightref.offers": [CALL.id]})
    await ida.react(room, forged, "🎲")
    await ida.react(room, call, "🎉")
    good = annotation(call, "🎲")["m.relates_to"]
    bad = ["text", [], {}, *({**good, key: value} for key in good for value in (None, 7, {}, "$?"))]

    def spoil(sync):
        """Synapse refuses some of these from a client, but another server could send them."""
        for news in sync.get("rooms", {}).get("join", {}).values():
            events = news["timeline"]["events"]
            for mark in [event for event in events if event["content"].get("body") == "spoil"]:
                events += [
                    mark | {"type": "m.reaction", "content": {"m.relates_to": r}} for r in bad
                ]

    proxy.rewrite("/sync", spoil)
    await bot.catches_up(ida, room)
    await ida.say(room, "spoil")
    await ida.say(room, "!check", **{"m.relates_to": {"m.in_reply_to": "text"}})
    await ida.react(room, call, "🎲")
    await bot.catches_up(ida, room)
    assert (await bot.hears("!check")).reply is None
    taps = [(message.reaction, message.reply) for message in bot.host.heard if message.reaction]
    assert taps == [("🎲", Reference(call, (CALL.id,)))]


async def test_a_strict_client_taps_and_replies_with_all_of_it_encrypted(bot, ida, synapse):
    user = synapse.register("Strict")
    async with StrictClient(synapse, user) as strict:
        room = await bot.room_with(ida, encrypted=True, preset="public_chat")
        synapse.call("POST", f"/_matrix/client/v3/join/{room}", {}, user.token)
        await strict.say(room, "Here.", bot.id)
        await bot.hears("Here.")
        await bot.send("Roll.", room=room, offers=(CALL,))
        assert (await strict.read(room, bot.id))["body"] == "Roll."
        call = await ida.finds(room, "Roll.")
        assert CALL.id not in str(await ida.api("GET", "rooms", room, "event", call))
        await strict.send(room, "m.reaction", annotation(call, "🎲"), bot.id)
        reply = {"m.relates_to": {"m.in_reply_to": {"event_id": call}}}
        await strict.send(
            room, "m.room.message", {"msgtype": "m.text", "body": "!check"} | reply, bot.id
        )
        for text in ("", "!check"):
            assert (await bot.hears(text)).reply == Reference(call, (CALL.id,))


async def test_a_first_reaction_waits_for_answers_and_leaves_room_for_more(monkeypatch):
    monkeypatch.setattr(_pace, "_LULL_SECONDS", 0.001)
    pace, release = _pace.SendingPace(), asyncio.Event()

    async def has_spare():
        done, waiting = await asyncio.wait([asyncio.create_task(pace.until_spare())], timeout=0.1)
        for task in waiting:
            task.cancel()
        return bool(done)

    async def limited():
        limit = RateLimited("slow down", 429)
        limit.seconds = 0.001
        raise limit

    answer = asyncio.create_task(pace.send(release.wait, "ida", 0))
    assert not await has_spare()
    release.set()
    await answer
    await pace.until_spare()
    for _ in range(8):
        await pace.send(release.wait, "ida", 0)
    assert not await has_spare()
    # A server that takes more than the default allows has had its limit lifted.
    for _ in range(8):
        await pace.send(release.wait, "ida", 0)
    await pace.until_spare()
    assert not await pace.passes(limited)
    assert not await has_spare()
