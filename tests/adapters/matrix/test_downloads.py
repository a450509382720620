from unittest.mock import AsyncMock

import pytest
from aiohttp import web

from nightref_matrix import _addresses, _discovery, _limits
from tests.adapters.matrix.rig import Bot, Proxy


def redirect(proxy, part, location):
    async def rule(_):
        return web.Response(status=307, headers={"Location": location})

    proxy.rules[part] = rule


async def load(bot, player, room, label):
    await player.upload(room, "a.toml", b"stored", caption=f"!rules load # {label}")
    file = (await bot.hears(f"!rules load # {label}")).file
    return file.content if file.fetched else None


@pytest.fixture
async def storage(synapse):
    """Where a homeserver keeps its media. `storage.asked` holds each request's path and token."""

    async def serve(request):
        storage.asked.append((request.raw_path, request.headers.get("Authorization")))
        return web.Response(body=b"from storage")

    async with Proxy(synapse) as storage:
        storage.asked, storage.rules["/"] = [], serve
        yield storage


async def test_a_redirect_is_followed_to_the_letter_and_without_the_token(bot, ida, proxy, storage):
    room = await bot.room_with(ida)
    redirect(proxy, "/download/", f"{storage.url}/file?signature=a%2Fb%7E")
    assert await load(bot, ida, room, "redirected") == b"from storage"
    assert storage.asked == [("/file?signature=a%2Fb%7E", None)]


async def test_a_download_that_goes_wrong_leaves_the_command_without_it(bot, ida, proxy):
    room = await bot.room_with(ida)
    for location in ("/download/again", "", f"ftp://127.0.0.1:{proxy.port}/", "http://["):
        redirect(proxy, "/download/", location)
        assert await load(bot, ida, room, f"to {location}.") is None
    assert proxy.count("/download/again") == 2 * _limits.REDIRECTS


async def test_a_public_server_cannot_redirect_to_a_private_address(
    synapse, ida, storage, tmp_path, monkeypatch
):
    monkeypatch.setattr(_addresses, "is_public", lambda address: address == "127.0.0.2")
    # The proxy speaks only plain HTTP, which a public homeserver may not.
    monkeypatch.setattr(_discovery, "_refuse_plain_http", AsyncMock())
    async with Proxy(synapse, "127.0.0.2") as public:
        bot = await Bot(synapse, tmp_path / "matrix", homeserver=public.url).start()
        try:
            room = await bot.room_with(ida)
            public.answer("/public", 200, "fine")
            redirect(public, "/download/", f"{public.url}/public")
            assert await load(bot, ida, room, "public") == b'"fine"'
            for host in ("127.0.0.1", "localhost", "2130706433"):
                redirect(public, "/download/", f"http://{host}:{storage.port}/")
                assert await load(bot, ida, room, host) is None

            async def public_at_first(_):
                return ["127.0.0.2"]

            monkeypatch.setattr(_addresses, "addresses_of", public_at_first)
            redirect(public, "/download/", f"http://localhost:{storage.port}/")
            assert await load(bot, ida, room, "a name that changes its answer") is None
        finally:
            await bot.stop()
    assert storage.asked == []


def test_which_addresses_are_public():
    private = ["127.0.0.1", "10.0.0.1", "169.254.0.1", "100.64.0.1", "::1", "::ffff:10.0.0.1"]
    assert not any(map(_addresses.is_public, [*private, "fd00::1", "0.0.0.0", "224.0.0.1"]))
    assert _addresses.is_public("192.0.3.1")


async def test_one_person_cannot_use_up_the_time_for_downloads(bot, ida, bram, monkeypatch):
    monkeypatch.setattr(_limits, "DOWNLOAD_SECONDS_PER_PERSON", 1)
    room = await bot.room_with(ida, bram)
    assert [await load(bot, bram, room, number) for number in range(2)] == [b"stored", None]
    assert await load(bot, ida, room, "another person") == b"stored"
    monkeypatch.setattr(_limits, "DOWNLOAD_PERIOD", 0)
    assert await load(bot, bram, room, "later") == b"stored"
