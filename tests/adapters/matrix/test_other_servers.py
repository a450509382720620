"""Continuwuity and Tuwunel, imitated by a proxy, and matrix.org's authentication service."""

from functools import partial

import pytest

from nightref.adapter import SetupError, Unreachable
from nightref_matrix import _login
from tests.adapters.matrix.rig import Bot, Proxy
from tests.support.mas import SynapseWithMas
from tests.support.strict_client import StrictClient


def encrypted_only(player, room, bot):
    sent = [e for e in player.events[room] if e.sender == bot.id and "state_key" not in e.source]
    return sent and all(event.decrypted for event in sent)


async def test_rooms_that_a_sync_leaves_out_are_known_after_a_restart(bot, ida, proxy):
    proxy.imitate_continuwuity()
    table = await bot.room_with(ida, encrypted=True)
    chat = await bot.room_with(ida, direct=True, encrypted=True)
    await bot.restart()
    assert list(bot.adapter.rooms_of(ida.id)) == [table]
    await bot.send("A whisper.", account=ida.id)
    await ida.hears(chat, "A whisper.")
    await ida.say(table, "!roll")
    await ida.say(chat, "sheet")
    asked = await bot.hears("!roll")
    assert (asked.moderator, asked.encrypted, (await bot.hears("sheet")).room) == (True, True, None)
    await bot.send("Four.", room=table)
    await ida.hears(table, "Four.")
    assert encrypted_only(ida, table, bot)


@pytest.mark.slow
async def test_nothing_goes_to_a_room_until_its_state_is_known(bot, ida, proxy):
    room, other = [await bot.room_with(ida, encrypted=True) for _ in range(2)]
    await bot.stop()
    proxy.imitate_continuwuity()
    proxy.answer(f"{room}/state", 500)
    await bot.start()
    await bot.catches_up(ida, other)
    with pytest.raises(Unreachable):
        await bot.send("Secret.", room=room)
    assert proxy.count("/send/") == 0
    del proxy.rules[f"{room}/state"]
    await bot.send("Secret.", room=room)
    await ida.hears(room, "Secret.")
    assert encrypted_only(ida, room, bot)


async def test_news_of_a_room_without_its_state_waits_for_the_state(bot, ida, proxy):
    chat = await bot.room_with(ida, direct=True, encrypted=True)
    await bot.stop()
    await ida.say(chat, "a secret")

    def drop_state(sync):
        for news in sync.get("rooms", {}).get("join", {}).values():
            news["state"]["events"] = []

    proxy.rewrite("/sync", drop_state)
    proxy.answer("/state", 502)
    before = proxy.count("/state")
    bot.launch()
    await bot.until(lambda: proxy.count("/state") > before)
    del proxy.rules["/state"]
    heard = await bot.hears("a secret")
    assert (heard.room, heard.encrypted) == (None, True)


@pytest.mark.slow
async def test_under_mas_a_new_identity_is_published_once_it_is_approved(
    tmp_path, caplog, monkeypatch
):
    monkeypatch.setattr(_login, "_APPROVAL_POLL_SECONDS", 0.2)
    caplog.set_level("INFO", "nightref.matrix")
    with SynapseWithMas(tmp_path / "synapse") as server:
        async with Proxy(server) as proxy:
            for endpoint in ("/login", "/logout"):
                proxy.rules[endpoint] = partial(proxy.forward, to=server.mas_url)
            bot = Bot(server, tmp_path / "matrix", homeserver=proxy.url)
            with pytest.raises(SetupError, match=r"Anyone can register.*`invites_from`"):
                await bot.build().diagnose()
            bot.config["invites_from"] = ["*:localhost"]
            assert "everyone on localhost" in await bot.build().diagnose()

            async with StrictClient(server, bot.user):
                pass  # as signing in with Element does, this gave the account an identity
            page = f"{server.mas_url}/account/?action=org.matrix.cross_signing_reset"
            with pytest.raises(SetupError, match="will not be cross-signed") as before_start:
                await bot.build().diagnose()
            try:
                await bot.start()
                with pytest.raises(SetupError, match="is not cross-signed") as running:
                    await bot.adapter.diagnose()
                assert all(page in str(text) for text in (before_start.value, running.value))
                await bot.until(lambda: proxy.count("device_signing") >= 3)
                assert caplog.text.count(page) == 1

                server.approve_new_identity(bot.user)
                await bot.until(lambda: "is now cross-signed" in caplog.text)
                assert "; cross-signed;" in await bot.adapter.diagnose()
                user = server.register("Strict")
                async with StrictClient(server, user) as strict:
                    encryption = {"algorithm": "m.megolm.v1.aes-sha2"}
                    state = [{"type": "m.room.encryption", "content": encryption}]
                    request = {"invite": [bot.id], "initial_state": state}
                    made = server.call("POST", "/_matrix/client/v3/createRoom", request, user.token)
                    await bot.until(lambda: bot.adapter.rooms_of(user.id))
                    await strict.say(room := made["room_id"], "!roll", bot.id)
                    await bot.hears("!roll")
                    await bot.send("Four.", room=room)
                    assert (await strict.read(room, bot.id))["body"] == "Four."
            finally:
                await bot.stop()
