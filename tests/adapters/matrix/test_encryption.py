import asyncio
import json
from copy import deepcopy
from datetime import timedelta

import pytest
from aiohttp import web
from nio.crypto import Olm
from nio.store import SqliteStore
from unpaddedbase64 import decode_base64, encode_base64

from nightref.adapter import Unreachable
from nightref_matrix import _keys, _late_keys, _room
from nightref_matrix._room import Room
from tests.support.strict_client import StrictClient
from tests.support.synapse import User


async def send_encrypted(player, room, text, change=lambda encrypted: encrypted):
    """Send with the room's present key, whether or not anyone has been given it."""
    olm = player.client.olm
    olm.outbound_group_sessions[room].shared = True
    content = {"msgtype": "m.text", "body": text}
    encrypted = olm.group_encrypt(room, {"type": "m.room.message", "content": content})
    await player.api("PUT", "rooms", room, "send", "m.room.encrypted", text, body=change(encrypted))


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


async def keys_used_for(count, bot, player, room):
    """Send messages, check that they are read, and number the key that each was encrypted with."""
    await bot.catches_up(player, room)
    for number in range(count):
        await bot.send(f"Message {number}.", room=room)
        await player.hears(room, f"Message {number}.")
    sessions = sessions_used(player, room, bot.id)
    return [list(dict.fromkeys(sessions)).index(session) for session in sessions]


async def test_keys_are_renewed_as_they_wear_out(bot, ida, monkeypatch):
    assert Room("!a", bot.id).key_lifetime == (100, 7 * 24 * 3600)
    monkeypatch.setattr(_room, "_KEY_MESSAGES", 3)
    room = await bot.room_with(ida, encrypted=True)
    assert await keys_used_for(4, bot, ida, room) == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("period", "keys"),
    [
        ({"rotation_period_msgs": 2}, [0, 0, 1]),
        ({"rotation_period_ms": 1}, [0, 1, 2]),
        ({"rotation_period_ms": "soon", "rotation_period_msgs": None}, [0, 0, 0]),
    ],
)
async def test_a_room_chooses_how_long_a_key_lasts(bot, ida, period, keys):
    room = await bot.room_with(ida, encrypted=True)
    await ida.set_state(room, "encryption", algorithm="m.megolm.v1.aes-sha2", **period)
    assert await keys_used_for(3, bot, ida, room) == keys


async def test_element_passes_on_the_bots_keys_only_while_history_is_shared(bot, ida, synapse):
    user = synapse.register("Strict")
    async with StrictClient(synapse, user) as strict:
        room = await bot.room_with(ida, encrypted=True, preset="public_chat")
        synapse.call("POST", f"/_matrix/client/v3/join/{room}", {}, user.token)
        await strict.say(room, "Here.", bot.id, ida.id)
        for visibility in ("shared", "world_readable", "joined"):
            await ida.set_state(room, "history_visibility", history_visibility=visibility)
            keys = await keys_used_for(1, bot, ida, room)
            assert "error" not in await strict.read(room, bot.id)
        bundle = await strict.history(room)
    assert keys == [0, 0, 1]
    shared, _, unshared = sessions_used(ida, room, bot.id)
    assert shared in [key["session_id"] for key in bundle["room_keys"]]
    assert unshared not in [key["session_id"] for key in bundle["room_keys"]]


async def test_a_key_has_the_specifications_fields(bot, ida, monkeypatch):
    room, payloads = await bot.room_with(ida, encrypted=True), []
    handle = ida.client.olm._handle_room_key_event

    def note(sender, sender_key, payload):
        payloads.append(deepcopy(payload))
        return handle(sender, sender_key, payload)

    monkeypatch.setattr(ida.client.olm, "_handle_room_key_event", note)
    for visibility in ("shared", "joined"):
        await ida.set_state(room, "history_visibility", history_visibility=visibility)
        await keys_used_for(1, bot, ida, room)
    assert [payload["content"]["shared_history"] for payload in payloads] == [True, False]
    listed = await ida.api("POST", "keys", "query", body={"device_keys": {bot.id: []}})
    (device,) = listed["device_keys"][bot.id].values()
    device.pop("unsigned", None)
    assert len(device["signatures"][bot.id]) == 2  # its own, and the cross-signature
    assert [payload["sender_device_keys"] for payload in payloads] == [device, device]


async def test_a_key_is_renewed_after_a_visit_between_two_messages(bot, ida, bram):
    room = await bot.room_with(ida, encrypted=True, preset="public_chat")
    await keys_used_for(1, bot, ida, room)
    await bram.join(room)
    await bram.leave(room)
    assert await keys_used_for(1, bot, ida, room) == [0, 1]


async def test_someone_who_may_not_read_before_joining_gets_no_key(bot, ida, bram):
    room = await bot.room_with(ida, encrypted=True)
    await ida.set_state(room, "history_visibility", history_visibility="joined")
    await ida.invite(room, bram.id)
    await keys_used_for(1, bot, ida, room)
    await bram.sync()
    (session,) = sessions_used(ida, room, bot.id)
    assert session not in {held.id for held in bram.client.olm.inbound_group_store}


async def test_a_message_is_not_taken_from_someone_who_does_not_own_its_key(bot, ida, bram):
    room = await bot.room_with(ida, bram, encrypted=True)
    content = {"msgtype": "m.text", "body": "!gm give"}
    copied = ida.client.olm.group_encrypt(room, {"type": "m.room.message", "content": content})
    for player, transaction in ((bram, "copy"), (ida, "own"), (ida, "replay")):
        await player.api("PUT", "rooms", room, "send", "m.room.encrypted", transaction, body=copied)
    await bot.catches_up(ida, room)
    assert [m.sender.id for m in bot.host.heard if m.text == "!gm give"] == [ida.id]


@pytest.mark.parametrize("lie", ["keys", "sender_device_keys"])
async def test_a_key_from_a_device_that_misnames_itself_is_dropped(bot, ida, bram, lie):
    room = await bot.room_with(ida, encrypted=True)
    await keys_used_for(1, bot, ida, room)
    olm = ida.client.olm
    olm.create_outbound_group_session(room)
    session, (device,) = olm.outbound_group_sessions[room], olm.device_store[bot.id].values()
    key = {"room_id": room, "session_id": session.id, "session_key": session.session_key}
    payload = {
        "type": "m.room_key",
        "content": {"algorithm": "m.megolm.v1.aes-sha2", **key},
        "sender": ida.id,
        "keys": {"ed25519": olm.account.identity_keys["ed25519"]},
        "recipient": bot.id,
        "recipient_keys": {"ed25519": device.ed25519},
    }
    brams = await ida.api("POST", "keys", "query", body={"device_keys": {bram.id: []}})
    lies = {
        "keys": {"ed25519": bram.client.olm.account.identity_keys["ed25519"]},
        "sender_device_keys": brams["device_keys"][bram.id][bram.user.device],
    }

    async def send_key(payload, transaction):
        kind, body = (
            olm.session_store.get(device.curve25519).encrypt(json.dumps(payload)).to_parts()
        )
        content = {
            "algorithm": "m.olm.v1.curve25519-aes-sha2",
            "sender_key": olm.account.identity_keys["curve25519"],
            "ciphertext": {device.curve25519: {"type": kind, "body": encode_base64(body)}},
        }
        messages = {"messages": {bot.id: {device.id: content}}}
        await ida.api("PUT", "sendToDevice", "m.room.encrypted", transaction, body=messages)

    await send_key(payload | {lie: lies[lie]}, "false")
    await send_encrypted(ida, room, "!roll")
    await bot.until(lambda: f"undecrypted {bot.id}" in bot.host.memory)
    await send_key(payload, "true")
    await bot.hears("!roll")


async def test_keys_that_the_first_release_stored_still_open_messages(bot, ida):
    room = await bot.room_with(ida, encrypted=True)
    await bot.stop()
    (file,), secrets = bot.host.folder.glob("*/keys-*.db"), bot.secrets
    store = SqliteStore(bot.id, secrets["device"], file.parent, secrets["pickle_key"], file.name)
    store.database.execute_sql("DROP TABLE room_keys")
    (session,) = ida.client.olm.inbound_group_store
    store.save_inbound_group_session(session)
    store.database.close()
    await send_encrypted(ida, room, "!old key")
    await bot.start()
    await bot.hears("!old key")
    assert bot.stored("SELECT owner FROM room_keys") == [(ida.id,)]
    assert bot.stored("SELECT * FROM megolminboundsessions") == []


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize("failing", ["/keys/query", "/keys/claim"])
@pytest.mark.parametrize("renewed", [False, True], ids=["same key", "new key"])
async def test_someone_whose_server_was_away_later_gets_the_key_to_what_they_missed(
    bot, ida, bram, proxy, monkeypatch, failing, renewed
):
    monkeypatch.setattr(_keys, "_RETRY_SECONDS", 0)
    room = await bot.room_with(ida, encrypted=True)
    await keys_used_for(1, bot, ida, room)
    await ida.invite(room, bram.id)
    await bram.join(room)
    await bot.catches_up(ida, room)
    proxy.answer(failing, 200, {"failures": {"localhost": {}}})
    await bot.send("Missed.", room=room)
    proxy.rules.clear()
    if renewed:
        await ida.set_state(room, "history_visibility", history_visibility="joined")
        await bot.catches_up(ida, room)
    await bot.send("Next.", room=room)
    await bram.hears(room, "Next.")
    assert [m["body"] for m in bram.messages(room, bot.id)] == ["Missed.", "Next."]


async def test_a_message_that_nobody_could_read_is_not_sent(bot, ida, proxy):
    room = await bot.room_with(ida, encrypted=True)
    proxy.answer("/keys/query", 200, {"failures": {"localhost": {}}})
    with pytest.raises(Unreachable, match="nobody"):
        await bot.send("Unreadable.", room=room)


async def test_a_late_key_is_told_of_once_and_still_used_after_a_restart(bot, ida, monkeypatch):
    monkeypatch.setattr(_late_keys, "_GRACE_SECONDS", 0.1)
    room = await bot.room_with(ida, encrypted=True)
    olm = ida.client.olm
    olm.create_outbound_group_session(room)
    olm.outbound_group_sessions[room].shared = False
    ((_, key),) = olm.share_group_session_parallel(room, [bot.id], ignore_unverified_devices=True)
    await send_encrypted(ida, room, "!one")
    await send_encrypted(ida, room, "!two")
    await bot.until(lambda: bot.host.said)
    await bot.restart()
    await send_encrypted(ida, room, "!three")
    await bot.until(lambda: bot.host.memory[f"undecrypted {bot.id}"].count(room) == 3)
    await ida.api("PUT", "sendToDevice", "m.room.encrypted", "late", body=key)
    await bot.catches_up(ida, room)
    await bot.catches_up(ida, room)
    assert bot.talk == ["!one", "!two", "!three"]
    sent = {event.event_id: event.server_timestamp / 1000 for event in ida.events[room]}
    late = await bot.hears("!one")
    assert late.time == sent[late.id]
    ((where, notice),) = bot.host.said
    assert where == room
    assert "cannot decrypt what Ida wrote" in notice


async def test_a_message_without_the_deprecated_sender_fields_is_read(bot, ida):
    room = await bot.room_with(ida, encrypted=True)
    needed = ("algorithm", "ciphertext", "session_id")
    await send_encrypted(
        ida, room, "!modern", lambda encrypted: {key: encrypted[key] for key in needed}
    )
    assert (await bot.hears("!modern")).encrypted


async def claim_key(player, bot):
    claim = {"one_time_keys": {bot.id: {bot.secrets["device"]: "signed_curve25519"}}}
    answer = await player.api("POST", "keys", "claim", body=claim)
    (key,) = answer["one_time_keys"][bot.id][bot.secrets["device"]].values()
    return key


async def test_with_no_one_time_key_left_a_new_device_is_still_read(bot, ida, bram, proxy):
    room = await bot.room_with(ida, encrypted=True, preset="public_chat")
    await bot.stop()
    while not (fallback := await claim_key(ida, bot)).get("fallback"):
        pass
    await bram.join(room)
    await bram.say(room, "!from the fifty-first device")
    proxy.imitate_continuwuity()
    await bot.start()
    await bot.hears("!from the fifty-first device")
    await bot.stop()
    keys = [await claim_key(ida, bot) for _ in range(51)]
    assert [bool(key.get("fallback")) for key in keys] == [False] * 50 + [True]
    assert keys[-1]["key"] != fallback["key"]


async def test_a_broken_channel_is_replaced(bot, ida, monkeypatch):
    monkeypatch.setattr(Olm, "_unwedging_interval", timedelta(0))
    room = await bot.room_with(ida, encrypted=True)
    await keys_used_for(1, bot, ida, room)
    olm = ida.client.olm
    (device,) = olm.device_store[bot.id].values()
    garbled = olm._olm_encrypt(olm.session_store.get(device.curve25519), device, "m.dummy", {})
    message = garbled["ciphertext"][device.curve25519]
    message["body"] = encode_base64(decode_base64(message["body"])[:-8] + bytes(8))
    body = {"messages": {bot.id: {device.id: garbled}}}
    await ida.api("PUT", "sendToDevice", "m.room.encrypted", "garbled", body=body)
    await ida.until(lambda: len(olm.session_store[device.curve25519]) == 2)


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
