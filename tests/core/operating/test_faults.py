"""A store that is full, locked, restarted or cut off, under a bot in this process."""

import asyncio
import sqlite3
from contextlib import closing, contextmanager, suppress

import pytest

from nightref._runtime import lease, outage
from nightref._store.database import Damaged, InDoubt, StoreFailure
from tests.core.operating.rig import configure
from tests.support.irc import until
from tests.support.postgres import PASSWORD, query

BULK = "x" * 1500


@pytest.fixture(autouse=True)
def tell_soon(monkeypatch):
    monkeypatch.setattr(outage, "QUIET_SECONDS", 0.3)


@contextmanager
def locked(data, url):
    if url is None:
        with closing(sqlite3.connect(data / "nightref.db")) as other:
            other.execute("BEGIN IMMEDIATE")
            yield
    else:
        import psycopg

        with psycopg.connect(url) as other:
            other.execute("LOCK TABLE outbox, network")
            yield


@contextmanager
def full(running, url):
    if url is None:
        # A full file has room left in its pages, and a commit of one command may fit there.
        running.database.run(
            "CREATE TEMP TRIGGER no_room AFTER INSERT ON outbox"
            " BEGIN INSERT INTO fact VALUES ('ballast', zeroblob(1000000)); END"
        )
        running.database.run("PRAGMA max_page_count = 1")
        yield
        running.database.run("DROP TRIGGER no_room")
        running.database.run("PRAGMA max_page_count = 1000000")
    else:
        query(
            url,
            "CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS"
            " $$ BEGIN RAISE disk_full; END $$;"
            " CREATE CONSTRAINT TRIGGER no_room AFTER INSERT ON outbox INITIALLY DEFERRED"
            " FOR EACH ROW EXECUTE FUNCTION no_room()",
        )
        yield
        query(url, "DROP FUNCTION no_room CASCADE")


async def commands_wait(running, trouble):
    wire, words = running.wire, [f"{BULK}{n}" for n in range(8)]
    await wire.open_table()
    wire.host.remember("mask", "ida")
    await running.settled()
    with trouble:
        for word in words:
            wire.say(f"!add {word}")
        wire.say("just talk", "#b")
        await wire.hears(str(outage.NOTICE))
        assert wire.lines() == [str(outage.NOTICE)]
        assert wire.host.recall("mask") == "ida"
    await wire.hears("as 8.")
    assert await wire.ask("!add last") == "added last as 9."
    assert wire.lines()[1:-1] == [f"added {word} as {n}." for n, word in enumerate(words, 1)]
    assert wire.lines("#b") == []


async def test_commands_wait_for_a_locked_store_and_the_table_is_told(start, url, tmp_path):
    await commands_wait(await start(url), locked(tmp_path / "data", url))


async def test_an_x_card_is_heard_even_while_nothing_can_be_saved(start):
    running = await start()
    await (wire := running.wire).open_table()
    with full(running, None):
        wire.say("!add owl")
        await wire.hears(str(outage.NOTICE))
        wire.say("!x", who="ida")
        await wire.hears(str(outage.X_CARD))
    await wire.hears("The game is paused")


@pytest.mark.thorough
@pytest.mark.parametrize("batch", [1, 200], ids=["one to a commit", "together"])
async def test_commands_wait_for_a_full_disk(start, url, batch, monkeypatch):
    monkeypatch.setattr("nightref._runtime.writer._BATCH", batch)
    running = await start(url)
    await commands_wait(running, full(running, url))


@pytest.mark.parametrize("mode", ["fast", "immediate"])
async def test_commands_wait_for_a_database_restart(start, postgres, mode, caplog):
    @contextmanager
    def down():
        postgres.stop(mode)
        yield
        postgres.start()

    await commands_wait(await start(postgres.new_database()), down())
    assert "cannot be written" in caplog.text
    assert PASSWORD not in caplog.text


@pytest.mark.thorough
async def test_a_start_waits_for_a_locked_store(start, url, tmp_path, caplog):
    await (await start(url)).stop()
    with locked(tmp_path / "data", url):
        running = await start(url, wait=False)
        await until(lambda: "Waiting for the store" in caplog.text)
    await (await running.playing()).wire.open_table()


async def test_a_start_waits_for_the_database_and_can_be_stopped(start, postgres, monkeypatch):
    monkeypatch.setattr(lease, "HEAD_START_SECONDS", 0)
    url = postgres.new_database()
    postgres.stop()
    patient, stopped = await start(url, wait=False), await start(url, wait=False)
    await until(lambda: patient.service.role == stopped.service.role == "waiting")
    await stopped.stop()
    postgres.start()
    await (await patient.playing()).wire.open_table()


@pytest.mark.parametrize("lands", [True, False])
async def test_a_commit_in_doubt_counts_once_and_is_answered_once(start, postgres, proxy, lands):
    running = await start(proxy.url(postgres.new_database()))
    wire = running.wire
    await wire.open_table()
    for n, word in enumerate(("owl", "moth"), 1):
        proxy.break_at_commit(f"added {word}", lands=lands)
        wire.say(f"!add {word}")
        await wire.hears(f"added {word}")
        assert proxy.sprung == n
    await wire.ask("!add last")
    answers = [line for line in wire.lines() if line != str(outage.NOTICE)]
    assert answers == ["added owl as 1.", "added moth as 2.", "added last as 3."]


def test_a_second_break_does_not_hide_that_a_commit_landed(postgres, proxy, tmp_path):
    url = postgres.new_database()
    with configure(tmp_path, proxy.url(url)).open_database(writer=True) as database:
        proxy.break_at_commit("the owl", lands=True)
        with pytest.raises(InDoubt), database.transaction():
            database.run("INSERT INTO fact VALUES ('the owl', '')")
        for _ in range(2):
            while not database.connected:
                with suppress(StoreFailure):
                    database.resume(*database.reconnect())
            landed = database.landed()
            database.release()
        assert landed is bool(query(url, "SELECT 1 FROM fact WHERE key = 'the owl'")) is True


async def test_a_long_outage_takes_the_bot_off_the_air_and_loses_no_command(
    start, postgres, monkeypatch
):
    monkeypatch.setattr(lease, "ALONE_SECONDS", 0.5)
    wire = (await start(postgres.new_database())).wire
    await wire.open_table()
    postgres.stop()
    wire.say("!add owl")
    await until(lambda: not wire.on_air)
    postgres.start()
    await wire.hears("added owl as 1.")
    await until(lambda: wire.on_air)


@pytest.mark.slow
async def test_after_a_restart_the_writer_goes_before_its_standby(start, postgres):
    url = postgres.new_database()
    writer, standby = await start(url), await start(url, wait=False)
    await writer.wire.open_table()
    await until(lambda: standby.service.role == "standby")
    postgres.stop("fast")
    writer.wire.say("!add owl")
    await until(lambda: standby.service.role == "waiting")
    await asyncio.to_thread(postgres.start)
    await writer.wire.hears("added owl as 1.")
    await until(lambda: standby.service.role == "standby")


async def test_a_writer_that_was_overtaken_drops_what_it_had_heard(start, postgres):
    url = postgres.new_database()
    old = await start(url)
    await old.wire.open_table()
    await old.settled()
    reconnect = old.database.reconnect

    def unreachable():
        raise StoreFailure("no route")

    old.database.reconnect = unreachable
    query(url, "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'")
    old.wire.say("!add twice")
    new = await start(url)
    assert await new.wire.ask("!add twice") == "added twice as 1."
    await new.stop()

    # The lock is free again, so only the signature can tell.
    old_bot, old_wire, old.database.reconnect = old.bot, old.wire, reconnect
    await until(lambda: old.service.bot not in (None, old_bot))
    await old.playing()
    assert await old.wire.ask("!add last") == "added last as 2."
    assert not any("added" in line for line in old_wire.lines())


async def test_a_slow_statement_is_not_taken_for_a_frozen_server(start, postgres):
    running = await start(postgres.new_database())
    assert running.database.value("SELECT 7 FROM pg_sleep(3.2)") == 7


async def test_stopping_answers_all_that_was_heard(start, url, monkeypatch):
    # How many answers fit in the usual time depends on the machine.
    monkeypatch.setattr("nightref._runtime.bot.DRAIN_SECONDS", 3600)
    running = await start(url)
    await running.wire.open_table()
    for n in range(250):
        running.wire.say(f"!add w{n}")
    running.wire.say("!log 1")
    await running.stop()
    assert running.wire.lines()[249] == "added w249 as 250."
    assert "w249" in "".join(running.wire.lines()[250:])


async def test_a_stop_that_runs_out_of_time_still_stores_all_that_was_heard(
    start, url, monkeypatch, caplog
):
    monkeypatch.setattr("nightref._runtime.bot.DRAIN_SECONDS", 0)
    monkeypatch.setattr("nightref._runtime.writer.CLOSE_SECONDS", 0)
    monkeypatch.setattr("nightref._runtime.writer._BATCH", 1)
    first = await start(url)
    await first.wire.open_table()
    for n in range(40):
        first.wire.say(f"!add w{n}")
    await first.stop()
    assert "could not be stored" not in caplog.text
    assert "added w39 as 40." not in first.wire.lines()
    await (await start(url)).wire.hears("added w39 as 40.")


async def test_damage_found_in_play_stops_the_bot(start, tmp_path):
    running = await start()
    await running.wire.open_table()
    await running.settled()
    running.database.scrub()
    page = running.database.value("SELECT rootpage FROM sqlite_master WHERE name = 'campaign'")
    running.database.run("PRAGMA shrink_memory")
    with (tmp_path / "data/nightref.db").open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    running.wire.say("!add owl")
    with pytest.raises(Damaged, match="restore a backup"):
        await asyncio.wait_for(running.task, 30)
    assert running.wire.lines() == []


async def test_a_failure_that_a_plugin_swallows_still_keeps_nothing(start):
    database = (await start()).database
    database.run("PRAGMA max_page_count = 1")
    with pytest.raises(StoreFailure), database.transaction():
        with pytest.raises(StoreFailure, match="full"):
            database.run("INSERT INTO fact VALUES ('big', ?)", BULK * 100)
        database.run("INSERT INTO fact VALUES ('small', '')")
    assert database.all("SELECT key FROM fact") == [("version",)]
