"""Which command has an upload, in each order in which clients send the two."""

import pytest

from nightref_matrix import _uploads
from tests.support.pictures import png

IDA, BRAM = "!whisper Ida Look.", "!whisper Bram Listen."
FOLLOWS, UNSURE = "came after a command", "cannot tell"


@pytest.fixture
async def gm(person):
    return await person("Gwen")


@pytest.fixture
async def chat(bot, gm):
    return await bot.room_with(gm, direct=True)


async def send(gm, room, *steps):
    """A number is a picture, a pair is a picture with its caption, and the rest is text."""
    for step in steps:
        if isinstance(step, str):
            event = await gm.say(room, step)
        else:
            seed, caption = step if isinstance(step, tuple) else (step, None)
            event = await gm.upload(room, "a.png", png(seed), msgtype="m.image", caption=caption)
    return event


def taken(bot):
    """Each command that has a picture, and the picture's number."""
    seeds = {png(seed): seed for seed in range(3)}
    with_files = [m for m in bot.host.heard if m.text and m.file and m.file.fetched]
    return [(message.text, seeds[message.file.content]) for message in with_files]


def notices(bot):
    return [kind for _, text in bot.host.said for kind in (FOLLOWS, UNSURE) if kind in text]


ORDERS = {
    "text first": ([IDA, 1, BRAM], [], [FOLLOWS]),
    "text first, twice": ([IDA, 1, BRAM, 2], [], [FOLLOWS, FOLLOWS]),
    "two attachments": ([IDA, 1, 2, BRAM], [], [FOLLOWS, UNSURE]),
    "a slow upload": ([IDA, "!roll d6", 1, BRAM], [], [FOLLOWS]),
    "a mistyped command": (["!wisper Ida Look.", 1, BRAM], [], [FOLLOWS]),
    "a stray picture first": ([0, IDA, 1, BRAM], [(IDA, 0)], [FOLLOWS]),
    "one caption for two": ([(1, IDA), 2, BRAM], [(IDA, 1)], [FOLLOWS]),
    "the command again": ([IDA, 1, IDA], [(IDA, 1)], [FOLLOWS]),
    "again, after another": ([IDA, (1, BRAM), 2, IDA], [(BRAM, 1)], [FOLLOWS]),
    "picture first": ([1, IDA, BRAM], [(IDA, 1)], []),
    "after a command that takes none": (["!handout show letter Ida", 1, BRAM], [], [FOLLOWS]),
    "the same, with no prefix": ([1, IDA, "handout show map Ida", 2, BRAM], [(IDA, 1)], [FOLLOWS]),
    "both pictures first": ([1, 2, IDA, BRAM], [], [UNSURE]),
    "talk between": ([1, "Hm.", IDA], [], []),
    "after a command for a file": (["!table load", 1, IDA], [], [FOLLOWS]),
    "captions": ([IDA, (1, IDA), (2, BRAM)], [(IDA, 1), (BRAM, 2)], []),
}


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize(("steps", "pictures", "told"), ORDERS.values(), ids=ORDERS)
async def test_a_picture_goes_only_where_it_was_surely_meant(bot, gm, chat, steps, pictures, told):
    await send(gm, chat, *steps)
    await bot.catches_up(gm, chat)
    assert (taken(bot), notices(bot)) == (pictures, told)
    assert {room for room, _ in bot.host.said} <= {chat}


async def test_a_reply_has_the_picture_that_it_names_and_no_other(bot, gm, chat):
    deleted = await send(gm, chat, 0)
    await gm.api("PUT", "rooms", chat, "redact", deleted, "1")
    await send(gm, chat, 1)
    await gm.reply(chat, deleted, BRAM)
    await gm.reply(chat, await send(gm, chat, IDA, 2), "!whisper Ida This.")
    await bot.catches_up(gm, chat)
    assert taken(bot) == [("!whisper Ida This.", 2)]


async def test_a_deleted_picture_goes_with_nothing(bot, gm, chat):
    await gm.api("PUT", "rooms", chat, "redact", await send(gm, chat, 1), "1")
    await send(gm, chat, IDA)
    await bot.catches_up(gm, chat)
    assert taken(bot) == []


@pytest.mark.parametrize("how", ["in a room", "before a restart", "as an edit", "unreadable"])
async def test_a_command_counts_however_it_came(bot, gm, chat, how):
    if how == "in a room":
        await send(gm, await bot.room_with(gm), IDA)
    elif how == "as an edit":
        await gm.edit(chat, await send(gm, chat, "Hm."), IDA)
    elif how == "unreadable":
        sealed = {"algorithm": "m.megolm.v1.aes-sha2", "session_id": "late", "ciphertext": "AAAA"}
        await gm.send_raw(chat, "m.room.encrypted", sealed)
    else:
        await send(gm, chat, IDA)
        await bot.catches_up(gm, chat)
        await bot.restart()
    await send(gm, chat, 1, BRAM)
    await bot.catches_up(gm, chat)
    assert (taken(bot), notices(bot)) == ([], [FOLLOWS])


async def test_after_a_pause_a_picture_may_come_first_again(bot, gm, chat, monkeypatch):
    monkeypatch.setattr(_uploads, "_TOGETHER_SECONDS", 0)
    with monkeypatch.context() as patch:
        patch.setattr(_uploads, "_FRESH_SECONDS", 0)
        await send(gm, chat, "!whisper Cy No picture.")
        await bot.catches_up(gm, chat)
    await send(gm, chat, 1, IDA, 2, BRAM)
    await bot.catches_up(gm, chat)
    assert (taken(bot), notices(bot)) == ([(IDA, 1), (BRAM, 2)], [])


async def test_a_room_hears_nothing_of_a_private_command_or_of_anothers(bot, gm, chat, ida):
    room = await bot.room_with(gm, ida)
    await send(gm, chat, IDA)
    await send(ida, room, "!char portrait")
    await send(gm, room, 1, "!handout new map")
    await bot.catches_up(gm, room)
    assert (taken(bot), notices(bot)) == ([("!handout new map", 1)], [])


async def test_a_file_after_its_command_does_not_go_with_the_next(bot, gm, chat):
    await gm.say(chat, "!table load")
    await gm.upload(chat, "rumours.toml", b"a")
    await gm.say(chat, "!rules load")
    assert (await bot.hears("!rules load")).file is None
    assert "that file came after a command" in bot.host.said[0][1]
