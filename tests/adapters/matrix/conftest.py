from contextlib import AsyncExitStack

import pytest

from nightref_matrix import _chats
from tests.adapters.matrix.rig import Bot, Proxy
from tests.support.matrix import Player


@pytest.fixture
async def person(synapse):
    async with AsyncExitStack() as stack:

        async def arrive(name, **options):
            return await stack.enter_async_context(Player(synapse, name, **options))

        yield arrive


@pytest.fixture
async def ida(person):
    return await person("Ida")


@pytest.fixture
async def bram(person):
    return await person("Bram")


@pytest.fixture
async def proxy(synapse):
    async with Proxy(synapse) as proxy:
        yield proxy


@pytest.fixture
async def idle_bot(synapse, proxy, tmp_path):
    bot = Bot(synapse, tmp_path / "matrix", homeserver=proxy.url)
    yield bot
    await bot.stop()


@pytest.fixture
async def bot(idle_bot):
    return await idle_bot.start()


@pytest.fixture
def impatient(monkeypatch):
    """A whisper does not wait for its invitation to be accepted."""
    monkeypatch.setattr(_chats, "_ACCEPT_SECONDS", 0)
