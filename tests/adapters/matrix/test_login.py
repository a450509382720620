import asyncio
import io
import logging
import shutil
import stat

import pytest
from aiohttp import web
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from nightref.adapter import SetupError
from tests.support.processes import free_port


def revoke(synapse, token):
    synapse.call("POST", "/_matrix/client/v3/logout", {}, token)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


async def test_the_password_is_used_once_and_no_secret_is_logged_or_exposed(
    idle_bot, proxy, caplog
):
    caplog.set_level(logging.DEBUG)
    bot = await idle_bot.start()
    first = bot.secrets
    del bot.config["password"]
    await bot.restart()
    assert (proxy.count("/login"), bot.secrets) == (1, first)
    assert "Connected" in caplog.text
    assert first["token"] not in caplog.text
    assert bot.user.password not in caplog.text
    assert first["pickle_key"] != "DEFAULT_KEY"
    modes = {stat.S_IMODE(path.stat().st_mode) for path in bot.host.folder.rglob("*")}
    assert modes == {0o700, 0o600}
    assert not any(bot.user.password.encode() in data for data in files(bot.host.folder).values())


async def test_a_token_is_enough_and_is_not_copied(idle_bot, ida):
    idle_bot.config |= {"password": None, "token": idle_bot.user.token}
    bot = await idle_bot.start()
    room = await bot.room_with(ida, encrypted=True)
    await bot.restart()
    await bot.send("Still here.", room=room)
    await ida.hears(room, "Still here.")
    assert not any(bot.user.token.encode() in data for data in files(bot.host.folder).values())


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"password": "wrong"}, r"refused the password.*`password` in \[matrix.home\]"),
        ({"password": None, "token": "wrong"}, "wrong, revoked or expired"),
        ({"password": None, "token": "two\nlines"}, "not an access token"),
        ({"password": None}, "no password or token"),
    ],
)
async def test_a_bad_login_says_what_to_mend(idle_bot, change, advice):
    idle_bot.config |= change
    for trial in (idle_bot.build().diagnose, idle_bot.start):
        with pytest.raises(SetupError, match=advice):
            await trial()


async def test_another_accounts_token_is_refused(idle_bot, synapse):
    other = synapse.register("Other")
    idle_bot.config["token"] = other.token
    with pytest.raises(SetupError, match=f"is {other.id}'s"):
        await idle_bot.start()


async def test_a_token_that_another_client_has_keys_for_is_refused(idle_bot, person):
    await person("Nightref", user=idle_bot.user)
    idle_bot.config |= {"password": None, "token": idle_bot.user.token}
    for trial in (idle_bot.build().diagnose, idle_bot.start):
        with pytest.raises(SetupError, match="another client's"):
            await trial()


async def test_a_web_site_is_not_taken_for_a_homeserver(idle_bot, proxy):
    proxy.answer("/", 404)
    with pytest.raises(SetupError, match=r"not a Matrix homeserver.*`homeserver`"):
        await idle_bot.start()


async def test_a_terminal_is_asked_for_the_password(idle_bot, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)
    del idle_bot.config["password"]
    with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
        keys.send_text(f"{idle_bot.user.password}\n")
        await idle_bot.start()
        await idle_bot.restart()
    assert idle_bot.adapter.connected


async def test_a_script_can_pipe_the_password_in(idle_bot, monkeypatch, tmp_path):
    (tmp_path / "piped").write_text(f"{idle_bot.user.password}\n")
    del idle_bot.config["password"]
    with (tmp_path / "piped").open() as piped:
        monkeypatch.setattr("sys.stdin", piped)
        await idle_bot.start()
    assert idle_bot.adapter.connected


async def test_the_homeserver_is_found_through_well_known(idle_bot, proxy, synapse):
    del idle_bot.config["homeserver"]
    idle_bot.config["user"] = f"{idle_bot.id}:{proxy.port}"
    proxy.answer("/.well-known/matrix/client", 200, {"m.homeserver": {"base_url": synapse.url}})
    await idle_bot.start()
    assert proxy.paths == ["/.well-known/matrix/client"]


async def test_a_local_server_that_publishes_nothing_is_found_at_its_port(idle_bot, proxy, ida):
    del idle_bot.config["homeserver"]
    idle_bot.config["user"] = f"{idle_bot.id}:{proxy.port}"
    proxy.answer("/.well-known/", 404)
    bot = await idle_bot.start()
    room = await bot.room_with(ida)
    assert list(bot.adapter.rooms_of(ida.id)) == [room]


async def test_a_revoked_session_is_replaced_when_there_is_a_password(bot, ida, synapse):
    room = await bot.room_with(ida, encrypted=True)
    old = bot.secrets
    revoke(synapse, old["token"])
    await ida.api("PUT", "rooms", room, "state", "m.room.join_rules", body={"join_rule": "knock"})
    await bot.until(lambda: bot.secrets["device"] != old["device"] and bot.adapter.connected)
    await bot.catches_up(ida, room)
    await bot.send("Back.", room=room)
    await ida.hears(room, "Back.")


async def test_an_expired_session_keeps_its_device(bot, proxy):
    old = bot.secrets
    await bot.stop()

    async def expired(request):
        if old["token"] not in request.headers["Authorization"]:
            return await proxy.forward(request)
        return web.json_response({"errcode": "M_UNKNOWN_TOKEN", "soft_logout": True}, status=401)

    proxy.rules["/whoami"] = expired
    await bot.start()
    assert bot.secrets["token"] != old["token"]
    assert bot.secrets["device"] == old["device"]


async def test_a_revoked_token_stops_the_bot_without_hammering(idle_bot, ida, synapse, proxy):
    idle_bot.config |= {"password": None, "token": idle_bot.user.token}
    bot = await idle_bot.start()
    revoke(synapse, bot.user.token)
    before = len(proxy.paths)
    await ida.create_room(bot.id)  # ends the sync that was waiting
    with pytest.raises(SetupError, match=r"revoked.*Set `password`"):
        await asyncio.wait_for(bot.task, 60)
    assert len(proxy.paths) - before < 8


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize("loss", ["keys deleted", "keys damaged", "folder deleted"])
async def test_lost_keys_lead_to_a_new_signed_device(bot, ida, loss):
    room = await bot.room_with(ida, encrypted=True)
    old = bot.secrets["device"]
    await bot.stop()
    (store,) = bot.host.folder.glob("*/keys-*.db")
    match loss:
        case "keys deleted":
            store.unlink()
        case "keys damaged":
            store.write_text("not a database, by any means")
        case "folder deleted":
            shutil.rmtree(bot.host.folder)
    await bot.start()
    assert bot.secrets["device"] != old
    await bot.catches_up(ida, room)
    keys = await ida.api("POST", "keys", "query", body={"device_keys": {bot.id: []}})
    (signer,) = keys["self_signing_keys"][bot.id]["keys"]
    assert signer in keys["device_keys"][bot.id][bot.secrets["device"]]["signatures"][bot.id]


async def test_the_doctor_leaves_a_running_bot_alone(bot, ida, proxy):
    room = await bot.room_with(ida, encrypted=True)
    before = files(bot.host.folder), proxy.count("/login")
    assert bot.secrets["device"] in await bot.build().diagnose()
    assert (files(bot.host.folder), proxy.count("/login")) == before
    await bot.catches_up(ida, room)


async def test_the_doctor_leaves_nothing_behind(idle_bot, synapse, proxy):
    assert f"can log in as {idle_bot.id}" in await idle_bot.build().diagnose()
    devices = synapse.call("GET", "/_matrix/client/v3/devices", token=idle_bot.user.token)
    assert [device["device_id"] for device in devices["devices"]] == [idle_bot.user.device]
    assert not (idle_bot.host.folder.exists() or idle_bot.host.memory or proxy.count("/sync"))


async def test_the_doctor_names_a_homeserver_that_is_down(idle_bot):
    idle_bot.config["homeserver"] = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(SetupError, match="Cannot reach the homeserver"):
        await idle_bot.build().diagnose()
