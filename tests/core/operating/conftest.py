import contextlib

import pytest

from tests.core.operating.rig import Running, configure
from tests.support.irc import IrcClient
from tests.support.irc_servers import Ngircd
from tests.support.postgres import Proxy


@pytest.fixture
def proxy(postgres):
    with Proxy(postgres) as proxy:
        yield proxy


@pytest.fixture(params=["sqlite", "postgres"])
def url(request):
    """The configuration's `database`, for each kind."""
    if request.param == "postgres":
        return request.getfixturevalue("postgres").new_database()
    return None


@pytest.fixture
async def start(tmp_path):
    """Start the whole service in this process, on the test's network."""
    started = []

    async def start(url=None, *, wait=True, **options):
        started.append(running := Running(configure(tmp_path / "data", url, **options)))
        return await running.playing() if wait else running

    yield start
    for running in started:
        await running.abort()


@pytest.fixture
def tidy():
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def ngircd(tmp_path):
    with Ngircd(tmp_path / "ngircd") as server:
        yield server


@pytest.fixture
async def gm(ngircd):
    client = await IrcClient.connect(ngircd, "gm", "#lodge")
    yield client
    client.close()
