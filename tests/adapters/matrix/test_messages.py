import pytest

from nightref._files.toml import MAX_BYTES
from nightref.adapter import Unreachable

either_room = pytest.mark.parametrize("encrypted", [False, True], ids=["plain", "encrypted"])


async def test_notices_and_our_own_words_are_not_heard_but_actions_and_addresses_are(bot, ida):
    room = await bot.room_with(ida)
    await bot.send("Our own.", room=room)
    await ida.say(room, "!from a bot", msgtype="m.notice")
    await ida.say(room, "shivers", msgtype="m.emote")
    await ida.say(room, "Nightref: roll d6")
    assert (await bot.hears("roll d6")).addressed
    assert (await bot.hears("shivers")).action
    assert bot.talk == ["shivers", "roll d6"]


async def test_a_reply_is_heard_without_what_it_quotes(bot, ida):
    room = await bot.room_with(ida)
    first = await ida.say(room, "!roll d6")
    await ida.reply(room, first, f"> <{ida.id}> !roll d6\n\n!roll d8")
    await bot.catches_up(ida, room)
    assert bot.talk == ["!roll d6", "!roll d8"]


@either_room
async def test_an_edit_is_answered_in_its_originals_thread(bot, ida, bram, encrypted):
    room = await bot.room_with(ida, bram, encrypted=encrypted)
    root = await ida.say(room, "The cellar")
    thread = {"m.relates_to": {"rel_type": "m.thread", "event_id": root}}
    typo = await ida.say(room, "!rol", **thread)
    await bram.edit(room, typo, "!forged")
    await ida.edit(room, typo, "!roll")
    asked, edit = await bot.hears("!rol"), await bot.hears("!roll")
    assert (edit.edits, edit.thread) == (typo, asked.thread)
    assert "!forged" not in bot.texts
    await bot.send("Six.", room=room, thread=edit.thread)
    relation = (await ida.hears(room, "Six."))["m.relates_to"]
    assert (relation["rel_type"], relation["event_id"]) == ("m.thread", root)


async def test_a_listed_bridge_speaks_for_people_who_have_no_rights(idle_bot, ida, person):
    bridge = await person("Bridge")
    idle_bot.config["relay_bots"] = [bridge.id]
    bot = await idle_bot.start()
    room = await bot.room_with(ida, bridge)
    await ida.api(
        "PUT", "rooms", room, "state", "m.room.power_levels", body={"users": {bridge.id: 100}}
    )
    first = await bridge.say(room, "<Sam> !check")
    await bridge.edit(room, first, "<Max> !another's edit")
    for text in ("sam: !status", "<Ida> !sheet", "<Nightref> !our own", "!the bridge's own"):
        await bridge.say(room, text)
    await ida.say(room, "<Sam> !not a bridge")
    await bot.catches_up(ida, room)
    assert bot.talk == ["!check", "!status", "!sheet", "<Sam> !not a bridge"]
    sam, again, other = [await bot.hears(text) for text in bot.talk[:3]]
    assert sam.sender.id == again.sender.id == bot.adapter.find(room, "SAM").id
    assert len({sam.sender.id, other.sender.id, ida.id, bridge.id}) == 4
    assert (sam.sender.name, sam.sender.login, sam.relayed, sam.moderator) == (
        "Sam",
        None,
        True,
        False,
    )
    with pytest.raises(Unreachable):
        await bot.send("A secret.", account=sam.sender.id)


@either_room
async def test_a_file_comes_with_its_caption_a_reply_or_the_next_message(bot, ida, encrypted):
    room = await bot.room_with(ida, encrypted=encrypted)
    await ida.upload(room, "a.toml", b"a", caption="!rules load # captioned")
    second = await ida.upload(room, "b.toml", b"b")
    await ida.upload(room, "c.toml", b"c")
    await ida.say(room, "!rules load # next")
    await ida.say(room, "!rules load # too late")
    await ida.reply(room, second, "!rules load # reply")
    await ida.upload(room, "big.toml", bytes(MAX_BYTES * 2), caption="!rules load # big")
    files = [
        (await bot.hears(f"!rules load # {how}")).file for how in ("captioned", "reply", "next")
    ]
    assert [(f.name, f.content) for f in files] == [(f"{n}.toml", n.encode()) for n in "abc"]
    assert (await bot.hears("!rules load # too late")).file is None
    assert len((await bot.hears("!rules load # big")).file.content) == MAX_BYTES + 1


async def test_ordinary_uploads_and_other_addresses_are_never_fetched(bot, ida, bram, proxy):
    room = await bot.room_with(ida, bram)
    picture = await ida.upload(room, "map.png", b"x", caption="!roll d6", msgtype="m.image")
    await ida.reply(room, picture, "!rules load")
    notes = await ida.upload(room, "!notes.pdf", b"x", caption="Last week's notes")
    await bram.say(room, "!rules load")
    await bram.reply(room, notes, "Thanks!")
    await ida.say(room, "Do download them")
    for url in (f"{proxy.url}/download/x", "mxc://localhost/../../download"):
        await ida.say(room, "!rules load", msgtype="m.file", filename="x.toml", url=url)
    await bot.catches_up(ida, room)
    assert len(bot.talk) == 8
    assert not any(message.file and message.file.fetched for message in bot.host.heard)
    assert proxy.count("download") == 0


async def test_a_long_paragraph_is_heard_whole(bot, ida):
    room = await bot.room_with(ida)
    post = "The rain goes on. " * 1_000 + "[[d6]]\n!roll d6"
    await ida.say(room, post)
    await bot.catches_up(ida, room)
    assert bot.talk == [post]
