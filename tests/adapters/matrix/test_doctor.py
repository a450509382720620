import os

import pytest

from nightref.adapter import SetupError
from nightref_matrix import _addresses, _diagnosis
from tests.support.strict_client import StrictClient


async def fails(bot, advice):
    with pytest.raises(SetupError, match=advice):
        await bot.build().diagnose()


@pytest.mark.parametrize(
    ("stages", "public"),
    [(["m.login.recaptcha", "m.login.dummy"], True), (["m.login.registration_token"], False)],
)
async def test_the_default_invitations_are_a_fault_where_anyone_can_register(
    idle_bot, proxy, caplog, stages, public
):
    proxy.answer("/register", 401, {"flows": [{"stages": stages}]})
    if public:
        await fails(idle_bot, r"Anyone can register on localhost.*`invites_from`")
        await idle_bot.start()
        await idle_bot.until(lambda: "Anyone can register" in caplog.text)
        idle_bot.config["invites_from"] = ["*"]
    inviters = "anyone" if public else "the operators and everyone on localhost"
    assert (await idle_bot.build().diagnose()).endswith(f"takes invitations from {inviters}")


async def test_a_well_known_public_server_needs_no_asking(idle_bot, monkeypatch):
    monkeypatch.setattr(_diagnosis, "_PUBLIC_SERVERS", ("localhost",))
    await fails(idle_bot, "Anyone can register")


async def test_a_bot_that_nobody_can_reach_is_a_fault(idle_bot):
    idle_bot.config["invites_from"] = []
    await fails(idle_bot, "in no room")


async def test_plain_http_across_the_internet_is_refused_unsent(idle_bot, proxy, monkeypatch):
    monkeypatch.setattr(_addresses, "is_public", lambda _: True)
    await fails(idle_bot, "unencrypted")
    with pytest.raises(SetupError, match="unencrypted"):
        await idle_bot.start()
    assert proxy.paths == []


@pytest.mark.slow
async def test_an_identity_that_only_the_password_can_replace_is_a_fault(idle_bot, synapse):
    bot, password = idle_bot, idle_bot.user.password
    login = {"type": "m.login.password", "user": bot.id, "password": password}
    token = synapse.call("POST", "/_matrix/client/v3/login", login)["access_token"]
    bot.config |= {"password": None, "token": token}
    async with StrictClient(synapse, bot.user):
        pass  # this gave the account an identity
    await fails(bot, r"will not be cross-signed.*`password`")
    await bot.start()
    await fails(bot, r"is not cross-signed.*`password`")
    bot.config["password"] = password
    await fails(bot, r"is not cross-signed.*Restart")
    await bot.restart()
    assert "; cross-signed;" in await bot.build().diagnose()


@pytest.mark.parametrize("damage", [b"not a database, by any means", b""])
async def test_a_damaged_key_store_is_found(bot, damage):
    await bot.stop()
    (store,) = bot.host.folder.glob("*/keys-*.db")
    store.write_bytes(damage)
    assert "and must, since it cannot use device" in await bot.build().diagnose()
    del bot.config["password"]
    await fails(bot, "keys are lost")


async def test_a_key_store_that_cannot_be_written_is_found(bot, monkeypatch):
    # Permissions would not stop root, which may be running the tests.
    monkeypatch.setattr(os, "access", lambda path, _: path.suffix != ".db")
    await fails(bot, r"Cannot write to .*\.db")
