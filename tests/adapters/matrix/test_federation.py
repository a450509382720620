"""The bot on one Synapse, and a player on another."""

import asyncio

import pytest

from nightref.adapter import Unreachable
from tests.adapters.matrix.rig import Bot, Proxy
from tests.support.matrix import Player
from tests.support.synapse import federation


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with federation(tmp_path_factory.mktemp("federation")) as servers:
        yield servers


@pytest.fixture
async def bot(servers, tmp_path):
    bot = Bot(servers[0], tmp_path / "matrix", invites_from=["*"])
    yield await bot.start()
    await bot.stop()


@pytest.fixture
async def ida(servers):
    async with Player(servers[1], "Ida") as ida:
        yield ida


@pytest.mark.parametrize("encrypted", [False, True], ids=["plain", "encrypted"])
@pytest.mark.slow
async def test_a_private_chat_is_heard_from_its_invitation_on(bot, ida, encrypted):
    await bot.stop()
    chat = await ida.create_room(encrypted=encrypted)
    await ida.say(chat, "before the invitation")
    invitation = {"membership": "invite", "is_direct": True}
    await ida.api("PUT", "rooms", chat, "state", "m.room.member", bot.id, body=invitation)
    for text in ("first", "second"):
        await ida.say(chat, text)
    await bot.start()
    await ida.sees(chat, bot.id)
    await bot.catches_up(ida, chat)
    assert bot.talk == ["first", "second"]
    asked = await bot.hears("first")
    assert (asked.room, asked.encrypted) == (None, encrypted)
    await bot.send("An answer.", account=ida.id, thread=asked.thread)
    await ida.hears(chat, "An answer.")


@pytest.mark.slow
async def test_an_encrypted_table_with_a_file_a_whisper_and_an_upgrade(bot, ida):
    table = await bot.room_with(ida, encrypted=True)
    await ida.upload(table, "a.toml", b"rules", caption="!rules load")
    asked = await bot.hears("!rules load")
    assert (asked.file.content, asked.moderator) == (b"rules", True)
    await bot.send("Loaded.", room=table)
    await ida.hears(table, "Loaded.")
    await ida.hears(await bot.whisper("A whisper.", ida), "A whisper.")

    await bot.restart()
    upgraded = await ida.api("POST", "rooms", table, "upgrade", body={"new_version": "12"})
    await ida.invite(new := upgraded["replacement_room"], bot.id)
    await bot.until(lambda: bot.host.moves == [(table, new)])
    await bot.send("Moved.", room=table)
    await ida.hears(new, "Moved.")


@pytest.mark.slow
async def test_a_join_that_outruns_its_invitation_is_tried_again(bot, ida, servers):
    async with Proxy(servers[0]) as proxy:
        bot.config["homeserver"] = proxy.url
        await bot.restart()
        proxy.answer("/join/", 403, {"errcode": "M_FORBIDDEN"})
        room = await ida.create_room(bot.id)
        await bot.until(lambda: proxy.count("/join/") == 2)
        proxy.rules.clear()
        await ida.sees(room, bot.id)
        await bot.stop()


@pytest.mark.slow
async def test_a_whisper_is_kept_when_its_invitation_is_declined(bot, ida):
    sending = asyncio.create_task(bot.send("A whisper.", account=ida.id))
    (chat,) = await ida.until(lambda: ida.client.invited_rooms)
    # The bot's server would refuse a decline that came before it had stored the invitation.
    await bot.until(lambda: bot.host.memory.get(f"whispers {ida.id}"))
    await ida.leave(chat)
    with pytest.raises(Unreachable, match=r"declined|no fit"):
        await sending
    own = await bot.room_with(ida, direct=True, encrypted=True)
    await bot.send("A whisper.", account=ida.id)
    await ida.hears(own, "A whisper.")
