"""Refusing a store, backing it up, restoring it and upgrading it."""

import asyncio
import sqlite3
import stat
from contextlib import closing

import pytest

from nightref._base.errors import SetupError
from nightref._cli import backups
from nightref._runtime.config import BotSettings, Config
from nightref._store import Store, migrations, sqlite
from nightref._store.database import Damaged, StoreFailure
from tests.core.operating.rig import nightref, write_config
from tests.support.processes import free_port
from tests.support.tables import Tables


@pytest.fixture
def store(tmp_path):
    with sqlite.open_to_write(tmp_path / "data") as database:
        Tables(database).lodge()
    return tmp_path / "data/nightref.db"


def edit(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(sql)


def overwrite(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 4096)


def newer_with_a_log(path):
    """As a newer nightref leaves it when it is killed."""
    log = path.with_name("nightref.db-wal")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("UPDATE fact SET value = '99'")
        kept = path.read_bytes(), log.read_bytes()
    path.write_bytes(kept[0])
    log.write_bytes(kept[1])


HARMS = {
    "header": (lambda path: overwrite(path, 0), "is damaged"),
    "page": (lambda path: overwrite(path, 4096 * 12), "is damaged"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "is damaged"),
    "emptied": (lambda path: path.write_bytes(b""), "is damaged"),
    "newer": (lambda path: edit(path, "UPDATE fact SET value = '99'"), "Upgrade nightref"),
    "newer, killed": (newer_with_a_log, "Upgrade nightref"),
    "foreign": (lambda path: edit(path, "DROP TABLE fact"), "not a nightref store"),
}


@pytest.mark.parametrize("harm", HARMS)
def test_a_damaged_or_newer_store_is_refused_and_untouched(store, harm):
    def contents():
        return {p.name: p.read_bytes() for p in store.parent.iterdir() if "-shm" not in p.name}

    do_harm, refusal = HARMS[harm]
    do_harm(store)
    before = contents()
    done = nightref("run", "--data", store.parent, f"irc://127.0.0.1:{free_port()}")
    assert done.returncode == 1
    assert refusal in done.stdout
    with pytest.raises((SetupError, Damaged), match=refusal):
        backups.back_up(Config(store.parent), store.parent / "copy.db")
    assert contents() == before


def test_a_big_store_is_checked_unless_it_is_as_it_was_closed(store, monkeypatch):
    checks, verify = [], sqlite.SqliteFile.verify
    monkeypatch.setattr(sqlite, "ALWAYS_CHECKED_BYTES", 0)
    monkeypatch.setattr(sqlite.SqliteFile, "verify", lambda self: checks.append(verify(self)))
    with pytest.raises(KeyError), sqlite.open_to_write(store.parent):
        assert not checks
        raise KeyError
    with sqlite.open_to_write(store.parent):
        assert len(checks) == 1
    overwrite(store, 4096 * 12)
    with pytest.raises(Damaged), sqlite.open_to_write(store.parent):
        pass


def test_an_old_sqlite_is_refused_but_can_make_a_backup(store, tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(SetupError, match=r"3\.35 or later"), sqlite.open_to_write(tmp_path / "new"):
        pass
    with pytest.raises(SetupError, match=r"3\.35 or later"):
        sqlite.in_memory()
    assert not (tmp_path / "new").exists()
    backups.back_up(Config(store.parent), tmp_path / "copy.db")
    assert (tmp_path / "copy.db").stat().st_size == store.stat().st_size


def test_a_commit_goes_past_the_drives_cache(store):
    with sqlite.open_to_write(store.parent) as database:
        assert database.value("PRAGMA fullfsync") == 1
        assert database.value("PRAGMA synchronous") == 2


def test_a_second_process_on_one_store_is_refused(store):
    with sqlite.open_to_write(store.parent):
        done = nightref("run", "--data", store.parent, f"irc://127.0.0.1:{free_port()}")
    assert done.returncode == 1
    assert "Another nightref is already using" in done.stdout


@pytest.mark.slow
@pytest.mark.thorough
def test_commands_say_that_the_disk_is_full_and_keep_nothing_half_done(store, tmp_path):
    exported = nightref("export", "--data", store.parent).stdout
    (tmp_path / "lodge.json").write_text(exported)
    for arguments in (
        ("import", tmp_path / "lodge.json", "--data", tmp_path / "other"),
        ("backup", tmp_path / "other/copy.db", "--data", store.parent),
    ):
        done = nightref(*arguments, largest_file=40_000)
        assert done.returncode == 1
        assert "The store cannot be used" in done.stdout
    assert [path.name for path in (tmp_path / "other").iterdir()] == ["nightref.lock"]

    lines = "gm: !campaign new Attic horrors\n" + "gm: !roll 1d1+41\n" * 200
    done = nightref("play", "--data", store.parent, stdin=lines, largest_file=300_000)
    assert done.returncode == 1
    assert "The store cannot be used" in done.stdout
    with sqlite.open_to_write(store.parent) as database:
        kept = database.value("SELECT count(*) FROM entry WHERE body LIKE '%1d1%'")
    assert 0 < done.stdout.count("= 42") == kept < 200


@pytest.mark.thorough
def test_play_says_that_the_store_is_locked(store):
    with closing(sqlite3.connect(store)) as other:
        other.execute("BEGIN IMMEDIATE")
        done = nightref("play", "--data", store.parent, stdin="gm: !roll d6\n")
    assert done.returncode == 1
    assert "locked" in done.stdout


def test_the_data_folder_is_private_but_a_shared_one_is_left_open(tmp_path):
    for mode, wanted in ((0o755, 0o700), (0o1777, 0o1777)):
        (folder := tmp_path / oct(mode)).mkdir()
        folder.chmod(mode)
        with sqlite.open_to_write(folder):
            assert stat.S_IMODE(folder.stat().st_mode) == wanted
            assert {stat.S_IMODE(p.stat().st_mode) for p in folder.glob("*.db*")} == {0o600}


async def test_a_backup_of_a_busy_bot_restores_and_plays_on(start, url, request, tmp_path):
    running = await start(url)
    await running.wire.open_table()
    await running.wire.ask("!remind in 1h the lights fail")
    config = write_config(tmp_path, url)
    backing_up = asyncio.create_task(asyncio.to_thread(nightref, "backup", "--config", config))
    added = 0
    while not backing_up.done():
        added += 1
        await running.wire.ask(f"!add w{added}")
    (backup,) = (tmp_path / "data/backups").iterdir()
    assert str(backup) in backing_up.result().stdout
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    await running.stop()
    refused = nightref("restore", backup, "--config", config)
    assert refused.returncode == 1
    assert "left" in refused.stdout

    fresh = url and request.getfixturevalue("postgres").new_database()
    if not url:
        (tmp_path / "data/nightref.db").unlink()
    done = nightref("restore", backup, "--config", write_config(tmp_path, fresh))
    assert "Restored 1 campaign" in done.stdout
    restored = await start(fresh)
    await restored.settled()
    kept = restored.database.value("SELECT count(*) FROM entry WHERE body LIKE '%added w%'")
    assert 0 < kept <= added
    assert await restored.wire.ask("!add last") == f"added last as {kept + 1}."
    await restored.wire.ask("!undo")
    await restored.wire.ask("!undo")
    assert await restored.wire.ask("!add again") == f"added again as {kept}."
    restored.bot.skipped += 3600
    restored.bot.fire_timers()
    await restored.wire.hears("the lights fail")


def test_a_restore_sets_aside_the_log_of_the_store_that_was_there(store, tmp_path):
    backups.back_up(Config(store.parent), tmp_path / "copy.db")
    newer_with_a_log(store)
    store.unlink()
    backups.restore(Config(store.parent), tmp_path / "copy.db")
    assert store.with_name("nightref.db-wal.orphaned").stat().st_size
    with sqlite.open_to_write(store.parent) as database:
        assert "Ida 5 SP" in Tables(database).say("gm", "!status").text


def test_a_backup_never_replaces_a_file(store):
    before = store.read_bytes()
    with pytest.raises(SetupError, match="exists already"):
        backups.back_up(Config(store.parent), store)
    assert store.read_bytes() == before


def add_a_column(database):
    database.run("ALTER TABLE campaign ADD COLUMN mood TEXT DEFAULT 'grim'")


def test_an_upgrade_backs_up_first_and_is_all_or_nothing(url, tmp_path, monkeypatch):
    config = Config(tmp_path / "data", BotSettings(database=url))
    with config.open_database(writer=True) as database:
        Tables(database).lodge()
    old = migrations.current_version()

    def fail(_):
        raise StoreFailure("the power failed")

    with monkeypatch.context() as patch:
        patch.setattr(migrations, "STEPS", [*migrations.STEPS, add_a_column, fail])
        with pytest.raises(StoreFailure), config.open_database(writer=True):
            pass
        migrations.STEPS.pop()
        with config.open_database(writer=True) as database:
            assert migrations.stored_version(database) == old + 1
            assert database.all("SELECT name, mood FROM campaign") == [("Lodge", "grim")]

    backup = max(config.data.glob(f"nightref-format-{old}-*.db"))
    backups.restore(Config(tmp_path / "back"), backup)
    with sqlite.open_to_write(tmp_path / "back") as database:
        assert migrations.stored_version(database) == old
        assert [heading.name for heading in Store(database).campaigns.headings()] == ["Lodge"]
        assert "Ida 5 SP" in Tables(database).say("gm", "!status").text


def test_no_upgrade_without_its_backup(store, monkeypatch):
    def no_room(*_):
        raise StoreFailure("the disk is full")

    before = store.read_bytes()
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, add_a_column])
    monkeypatch.setattr(sqlite.SqliteFile, "back_up", no_room)
    with pytest.raises(StoreFailure), sqlite.open_to_write(store.parent):
        pass
    assert store.read_bytes() == before
