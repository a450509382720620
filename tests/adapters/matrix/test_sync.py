import time
from itertools import pairwise

import pytest
from aiohttp import web

from nightref.adapter import Account


async def test_a_message_arrives_with_all_that_is_known_of_it(bot, ida):
    room = await bot.room_with(ida)
    event = await ida.say(room, "!roll 2d10")
    message = await bot.hears("!roll 2d10")
    assert message.sender == Account(ida.id, "Ida", ida.id)
    assert (message.room, message.id, message.thread) == (room, event, None)
    assert (
        message.time
        == (await ida.api("GET", "rooms", room, "event", event))["origin_server_ts"] / 1000
    )
    assert not (message.encrypted or message.addressed or message.action or message.relayed)


@pytest.mark.slow
async def test_a_long_absence_is_caught_up_once_and_in_order(bot, ida, proxy):
    room = await bot.room_with(ida, encrypted=True)
    chat = await bot.room_with(ida, direct=True)
    await bot.stop()
    said = [f"!roll {number}" for number in range(56)]
    for number, text in enumerate(said):
        await ida.say(chat if number in (2, 30) else room, text)
    proxy.answer("/messages", 502)
    bot.launch()
    await bot.until(lambda: proxy.count("/messages"))
    proxy.rules.clear()
    await bot.catches_up(ida, room)
    assert bot.talk == said


async def test_the_cursor_waits_for_the_whole_batch_to_be_stored(bot, ida):
    room = await bot.room_with(ida)
    await bot.stop()
    for text in ("one", "two", "three"):
        await ida.say(room, text)
    bot.host.fails_on = "two"
    bot.launch()
    await bot.hears("one")
    await bot.stop()
    bot.host.heard.clear()
    bot.host.fails_on = None
    await bot.start()
    assert bot.talk == ["one", "two", "three"]


async def test_a_message_that_waits_for_the_writer_holds_up_no_later_batch(bot, ida):
    room = await bot.room_with(ida)
    bot.host.never_stores = "!slow"
    await ida.say(room, "!slow")
    await bot.hears("!slow")
    await ida.say(room, "!x")
    await bot.hears("!x")
    assert bot.talk == ["!slow", "!x"]


async def test_quiet_rooms_are_known_after_a_restart(bot, ida):
    room = await bot.room_with(ida)
    await bot.restart()
    assert bot.adapter.find(room, "ida").id == ida.id
    await ida.say(room, "hello")
    assert (await bot.hears("hello")).moderator


async def test_what_came_before_the_join_is_skipped(bot, ida, person):
    room = await ida.create_room()
    await ida.say(room, "!old")
    await ida.invite(room, bot.id)
    await ida.sees(room, bot.id)
    await bot.stop()
    await ida.say(room, "!new")
    same = await person("Nightref", user=bot.user, encryption=False)
    await same.api("PUT", "profile", bot.id, "displayname", body={"displayname": "Referee"})
    await ida.until(lambda: ida.client.rooms[room].user_name(bot.id) == "Referee")
    await bot.start()
    await bot.catches_up(ida, room)
    assert bot.talk == ["!new"]


async def test_history_is_not_obeyed_when_there_is_no_cursor(bot, ida):
    room = await bot.room_with(ida)
    await bot.stop()
    await ida.say(room, "!old")
    bot.host.memory.clear()
    await bot.start()
    await bot.catches_up(ida, room)
    assert bot.talk == []


async def test_a_cursor_that_the_server_rejects_is_dropped(bot, ida):
    room = await bot.room_with(ida)
    await bot.stop()
    bot.host.memory[f"cursor {bot.id}"] = "nonsense"
    await bot.start()
    await ida.say(room, "hello")
    await bot.hears("hello")


@pytest.mark.slow
async def test_an_outage_is_met_with_growing_pauses_and_loses_nothing(bot, ida, proxy):
    room = await bot.room_with(ida)
    tries = []

    async def bad_gateway(_):
        tries.append(time.monotonic())
        return web.Response(status=502, text="<h1>Bad Gateway</h1>")

    proxy.rules["/sync"] = bad_gateway
    await ida.say(room, "one")
    await bot.until(lambda: len(tries) >= 2)
    assert not bot.adapter.connected
    await ida.say(room, "two")
    bot.host.woken.clear()
    await bot.until(lambda: len(tries) >= 3)
    proxy.rules.clear()
    await bot.until(lambda: bot.adapter.connected)
    assert bot.talk == ["one", "two"]
    assert None in bot.host.woken
    first, second = [later - earlier for earlier, later in pairwise(tries[:3])]
    assert first >= 0.4
    assert second >= 0.8


async def test_malformed_events_stop_nothing(bot, ida, person):
    room = await bot.room_with(ida, encrypted=True)
    edit = {"rel_type": "m.replace", "event_id": await ida.say(room, "typo")}
    await ida.say(room, "* edit", **{"m.new_content": 7, "m.relates_to": edit})
    await ida.send(room, {"msgtype": ["m.text"], "body": {}})
    await ida.say(room, "half \ud83c of \0 it")
    await bot.catches_up(ida, room)

    sam = await person("Sam", encryption=False)  # nio's own decryption fails on what follows
    room = await bot.room_with(sam)
    megolm = {"algorithm": "m.megolm.v1.aes-sha2", "ciphertext": "x", "session_id": "y"}
    for number, content in enumerate([{**megolm, "sender_key": "", "device_id": ""}, {}]):
        await sam.api("PUT", "rooms", room, "send", "m.room.encrypted", str(number), body=content)
    junk = {"algorithm": "m.olm.v1.curve25519-aes-sha2", "sender_key": "", "ciphertext": 3}
    to_bot = {"messages": {bot.id: {"*": junk}}}
    await sam.api("PUT", "sendToDevice", "m.room.encrypted", "junk", body=to_bot)
    await sam.say(room, "string relation", **{"m.relates_to": "x"})
    await bot.catches_up(sam, room)
    await bot.restart()
    assert list(dict.fromkeys(bot.talk)) == ["typo", "half \ufffd of \ufffd it", "string relation"]
