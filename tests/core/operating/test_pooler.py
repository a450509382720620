"""PostgreSQL behind a real PgBouncer."""

import pytest

from nightref._runtime.config import BotSettings, Config
from nightref._store.database import StoreFailure
from tests.core.operating.rig import nightref, write_config
from tests.support.irc import until
from tests.support.postgres import PgBouncer, query
from tests.support.processes import free_port
from tests.support.tables import Tables

LEFT_BEHIND = """
    SELECT name FROM pg_settings
    WHERE source = 'session' AND name NOT IN ('application_name', 'client_encoding')
    UNION ALL SELECT statement FROM pg_prepared_statements
    UNION ALL SELECT name FROM pg_cursors WHERE name <> ''
    UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
"""


def opened(folder, url, *, writer=True):
    return Config(folder, BotSettings(database=url)).open_database(writer=writer)


def left_behind(direct, pooled):
    """What clients have left in all the pool's sessions, which this holds at once."""
    import psycopg

    sql = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
    clients = [psycopg.connect(pooled) for _ in query(direct, sql)]
    try:
        return [row for client in clients for row in client.execute(LEFT_BEHIND)]
    finally:
        for client in clients:
            client.close()


@pytest.fixture
def direct(postgres, tmp_path):
    with opened(tmp_path, url := postgres.new_database()) as database:
        Tables(database).lodge()
    return url


@pytest.mark.slow
async def test_in_session_mode_a_long_statement_lives_and_a_standby_waits(postgres, start):
    with PgBouncer(postgres, server_reset_query="DISCARD ALL") as pooler:
        url = pooler.url(postgres.new_database())
        first = await start(url)
        await first.wire.open_table()
        second = await start(url, wait=False)
        await until(lambda: second.service.role == "standby")
        assert first.database.value("SELECT 1 FROM pg_sleep(3)") == 1
        assert await first.wire.ask("!add one") == "added one as 1."
        await first.stop()
        await second.playing()
        assert await second.wire.ask("!add two") == "added two as 2."
        await second.stop()


def test_in_session_mode_no_command_leaves_anything_in_the_pool(postgres, direct, tmp_path):
    with PgBouncer(postgres) as pooler:
        config = write_config(tmp_path, url := pooler.url(direct))
        assert "campaigns: 1 can be played" in nightref("doctor", "--config", config).stdout
        assert "Wrote" in nightref("backup", "--config", config).stdout
        assert '"Lodge"' in nightref("export", "--config", config).stdout
        assert left_behind(direct, url) == []
        with opened(tmp_path, url) as database:
            assert "Ida 5 SP" in Tables(database).say("gm", "!status").text
            database.hurry()
        assert left_behind(direct, url) == []


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize(
    ("mode", "rotating"), [("transaction", 0), ("transaction", 1), ("statement", 0)]
)
def test_other_modes_are_refused_and_left_as_they_were(postgres, direct, tmp_path, mode, rotating):
    with PgBouncer(postgres, pool_mode=mode, server_round_robin=rotating) as pooler:
        url = pooler.url(direct)
        if mode == "transaction":
            # This also fills the pool, so that there are sessions to rotate.
            assert left_behind(direct, url) == left_behind(direct, url) == []
        section = f'[irc.home]\nhost = "127.0.0.1"\nport = {free_port()}\n'
        for command in ("run", "doctor", "backup"):
            done = nightref(command, "--config", write_config(tmp_path, url, section))
            assert done.returncode == 1
            assert "pool_mode = session" in done.stdout
        assert (
            left_behind(direct, url) if mode == "transaction" else query(url, LEFT_BEHIND)
        ) == []


@pytest.mark.slow
def test_a_full_pool_is_named(postgres, direct, tmp_path):
    with PgBouncer(postgres, default_pool_size=1) as pooler:
        done = nightref("doctor", "--config", write_config(tmp_path, pooler.url(direct)))
    assert "the pool may be full" in done.stdout


def test_a_reader_cannot_write(direct, tmp_path):
    with opened(tmp_path, direct, writer=False) as database:
        with pytest.raises(StoreFailure, match="read-only"):
            database.run("DELETE FROM campaign")
        with pytest.raises(StoreFailure, match="read-only"), database.snapshot():
            database.run("DELETE FROM campaign")
