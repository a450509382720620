import functools
import gc
import importlib.metadata
import sys

import pytest

from tests.support.postgres import PostgresServer
from tests.support.synapse import Synapse

_entry_points = importlib.metadata.entry_points


@functools.cache
def _entry_points_on(path, **selection):
    return _entry_points(**selection)


# Each new table asks what is installed, and the answer takes longer than most tests.
importlib.metadata.entry_points = lambda **selection: _entry_points_on(tuple(sys.path), **selection)


def pytest_configure():
    # Not at the top, so that nightref finds the `entry_points` above.
    from nightref._store import schema

    # Each new store would have peewee write the same SQL again.
    schema.statements = functools.cache(schema.statements)


def pytest_collection_finish():
    """Spare the garbage collector from searching every module and test, again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def synapse(tmp_path_factory):
    """A worker's tests share it in turn, and may stop it."""
    with Synapse(tmp_path_factory.mktemp("synapse")) as server:
        yield server


@pytest.fixture(autouse=True)
def _synapse_is_running(request):
    if "synapse" in request.fixturenames:
        server = request.getfixturevalue("synapse")
        if server.process.poll() is not None:
            server.start()


@pytest.fixture(scope="session")
def postgres_server():
    with PostgresServer() as server:
        yield server


@pytest.fixture
def postgres(postgres_server, monkeypatch):
    from nightref._store.postgres import _HURRIED

    # A bot in this process cannot renew its lease while the test holds their one event loop.
    for setting in ("idle_session_timeout", "idle_in_transaction_session_timeout"):
        monkeypatch.setitem(_HURRIED, setting, "10min")
    yield postgres_server
    if not postgres_server.running:
        postgres_server.start()
