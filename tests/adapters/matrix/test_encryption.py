import asyncio

import pytest
from aiohttp import web

from nightref.adapter import Unreachable
from nightref_matrix import _late_keys
from tests.support.strict_client import StrictClient
from tests.support.synapse import User


async def send_sealed(player, room, text, change=lambda sealed: sealed):
    """Send with the room's present key, whether or not anyone has been given it."""
    olm = player.client.olm
    olm.outbound_group_sessions[room].shared = True
    content = {"msgtype": "m.text", "body": text}
    sealed = olm.group_encrypt(room, {"type": "m.room.message", "content": content})
    await player.api("PUT", "rooms", room, "send", "m.room.encrypted", text, body=change(sealed))


def sessions_used(player, room, sender):
    """The encryption session of each of the sender's messages, or None for a plain one."""
    events = [event for event in player.events[room] if "state_key" not in event.source]
    return [event.session_id for event in events if event.sender == sender]


async def test_a_strict_client_reads_the_bot_and_is_read_by_it(bot, ida, synapse):
    user = synapse.register("Strict")
    async with StrictClient(synapse, user) as strict:
        room = await bot.room_with(ida, encrypted=True, preset="public_chat")
        synapse.call("POST", f"/_matrix/client/v3/join/{room}", {}, user.token)
        await strict.say(room, "!roll d6", bot.id, ida.id)
        assert (await bot.hears("!roll d6")).encrypted
        await bot.send("Four.", room=room)
        assert (await strict.read(room, bot.id))["body"] == "Four."
        # The client is indeed strict: it shuns Ida, whose device is unsigned.
        await ida.sync()
        assert [message["body"] for message in ida.messages(room)] == ["Four."]
        await ida.say(room, "Can you hear me?")
        await strict.read(room, ida.id)  # from before it joined
        assert "not signed" in (await strict.read(room, ida.id))["error"]


async def test_a_room_that_turns_encryption_on_never_gets_plain_text_again(bot, ida):
    room = await bot.room_with(ida)
    megolm = {"algorithm": "m.megolm.v1.aes-sha2"}
    await ida.api("PUT", "rooms", room, "state", "m.room.encryption", body=megolm)
    await ida.until(lambda: ida.client.rooms[room].encrypted)
    await ida.api("PUT", "rooms", room, "state", "m.room.encryption", body={})
    await bot.catches_up(ida, room)
    await bot.restart()
    await bot.send("Sealed.", room=room)
    await ida.hears(room, "Sealed.")
    assert all(sessions_used(ida, room, bot.id))


async def test_a_new_device_gets_the_key_and_someone_who_left_does_not(
    bot, ida, bram, synapse, person
):
    room = await bot.room_with(ida, bram, encrypted=True)
    await bot.send("One.", room=room)
    login = {"type": "m.login.password", "user": ida.id, "password": ida.user.password}
    answer = synapse.call("POST", "/_matrix/client/v3/login", login)
    phone = await person("Ida", user=User(ida.id, "", answer["access_token"], answer["device_id"]))
    await bot.catches_up(ida, room)
    await bot.send("Two.", room=room)
    await phone.hears(room, "Two.")
    await bram.leave(room)
    await bot.catches_up(ida, room)
    await bot.send("Three.", room=room)
    await ida.hears(room, "Three.")
    one, two, three = sessions_used(ida, room, bot.id)
    await bram.sync()
    held = {session.id for session in bram.client.olm.inbound_group_store}
    assert {one, two} <= held
    assert three not in held


async def test_keys_are_renewed_as_they_wear_out(bot, ida):
    room = await bot.room_with(ida, encrypted=True)
    await bot.send("First.", room=room)
    keys = bot.adapter._connection._sender._keys
    keys._olm.outbound_group_sessions[room].message_count = 99
    for text in ("Last of the old.", "First of the new."):
        await bot.send(text, room=room)
        await ida.hears(room, text)


async def test_a_late_key_is_told_of_once_and_still_used_after_a_restart(bot, ida, monkeypatch):
    monkeypatch.setattr(_late_keys, "_GRACE_SECONDS", 0.1)
    room = await bot.room_with(ida, encrypted=True)
    olm = ida.client.olm
    olm.create_outbound_group_session(room)
    olm.outbound_group_sessions[room].shared = False
    ((_, key),) = olm.share_group_session_parallel(room, [bot.id], ignore_unverified_devices=True)
    await send_sealed(ida, room, "!one")
    await send_sealed(ida, room, "!two")
    await bot.until(lambda: bot.host.said)
    await bot.restart()
    await send_sealed(ida, room, "!three")
    await bot.until(lambda: bot.host.memory[f"undecrypted {bot.id}"].count(room) == 3)
    await ida.api("PUT", "sendToDevice", "m.room.encrypted", "late", body=key)
    await bot.catches_up(ida, room)
    await bot.catches_up(ida, room)
    assert bot.talk == ["!one", "!two", "!three"]
    ((where, notice),) = bot.host.said
    assert where == room
    assert "cannot decrypt what Ida wrote" in notice


async def test_a_message_without_the_deprecated_sender_fields_is_read(bot, ida):
    room = await bot.room_with(ida, encrypted=True)
    needed = ("algorithm", "ciphertext", "session_id")
    await send_sealed(ida, room, "!modern", lambda sealed: {key: sealed[key] for key in needed})
    assert (await bot.hears("!modern")).encrypted


async def test_one_time_keys_are_refilled_from_none(bot, ida):
    await bot.stop()
    claim = {"one_time_keys": {bot.id: {bot.secrets["device"]: "signed_curve25519"}}}
    while (await ida.api("POST", "keys", "claim", body=claim))["one_time_keys"].get(bot.id):
        pass
    await bot.start()
    assert (await ida.api("POST", "keys", "claim", body=claim))["one_time_keys"][bot.id]


async def test_a_send_that_is_cancelled_while_claiming_keys_hangs_no_other(bot, ida, bram, proxy):
    room = await bot.room_with(ida, bram, encrypted=True)
    claiming = asyncio.Event()

    async def hang(_):
        claiming.set()
        await asyncio.Event().wait()

    proxy.rules["/keys/claim"] = hang
    first = asyncio.create_task(bot.send("Cancelled.", room=room))
    await asyncio.wait_for(claiming.wait(), 60)
    first.cancel()
    proxy.rules.clear()
    await asyncio.wait_for(bot.send("Next.", room=room), 60)
    await bram.hears(room, "Next.")


async def test_a_message_is_held_back_until_its_key_has_gone_out(bot, ida, proxy):
    room = await bot.room_with(ida, encrypted=True)

    async def fail(_):
        return web.Response(status=502)

    proxy.rules["/sendToDevice/"] = fail
    with pytest.raises(Unreachable):
        await bot.send("Readable.", room=room, id="parcel")
    proxy.rules.clear()
    await bot.send("Readable.", room=room, id="parcel")
    await ida.hears(room, "Readable.")
