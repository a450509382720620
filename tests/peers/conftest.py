import pytest

from tests.adapters.irc.conftest import connect, launch, tidy
from tests.support.irc_peers import Ergo

__all__ = ["connect", "launch", "tidy"]


@pytest.fixture
def ergo(tmp_path):
    with Ergo(tmp_path / "ergo") as server:
        yield server
