"""Whatever would stop a start or a campaign, `nightref doctor` finds."""

import os
import re
import shutil
import socket
import sqlite3
from collections import namedtuple
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from nightref import Ruleset
from nightref._cli.doctor import examine, folder
from nightref._features.all import FEATURES
from nightref._rules.catalog import Catalog
from nightref._runtime.config import BotSettings, Config
from nightref._store import Store, migrations, sqlite
from nightref.adapter import File
from nightref_irc import IrcAdapter
from tests.core.operating.rig import write_config
from tests.support.postgres import PASSWORD, query
from tests.support.processes import free_port
from tests.support.tables import Tables

pytestmark = pytest.mark.thorough

ROOT = Path(__file__).parents[3]
HOME = '[irc.home]\nhost = "irc.example.org"\n'


@pytest.fixture
def doctor(tmp_path, capsys, monkeypatch):
    """Gives each failure by its subject. IRC answers without being asked."""

    async def answers(_):
        return "answers"

    def doctor(more=HOME, url=None):
        well = examine(write_config(tmp_path, url, more), None, [])
        doctor.said = capsys.readouterr().out
        found = dict(re.findall(r"^FAIL  (.*?): (.*)", doctor.said, re.MULTILINE))
        assert well == (not found) == doctor.said.endswith("All is well.\n")
        assert "That is a bug" not in doctor.said
        return found

    monkeypatch.setattr(IrcAdapter, "diagnose", answers)
    return doctor


def fill(database):
    tables = Tables(database).lodge()
    rules = (ROOT / "config/rulesets/candlelight.toml").read_bytes()
    for text, more in (
        ("!timezone me Europe/Oslo", {}),
        ("!roll 2d6", {}),
        ("!scene start The porch", {}),
        ("!remind every friday 7pm gather", {}),
        ("!sp Ida -1", {}),
        ("!undo", {}),
        ("!campaign new Dust pbta", {"room": "#dust"}),
        ("!rules load", {"room": "#dust", "file": File("candlelight.toml", rules)}),
        ("!campaign new Twin pbta", {"room": "#twin"}),
        ("!pause", {"room": "#twin"}),
        ("!campaign new Old horrors", {"room": "#old"}),
        ("!campaign end", {"room": "#old"}),
    ):
        answers = tables.say("gm", text, **more)
        assert not answers.refused, answers.text


@pytest.fixture(scope="module")
def sound_store(tmp_path_factory):
    with sqlite.open_to_write(data := tmp_path_factory.mktemp("sound")) as database:
        fill(database)
    return data


@pytest.fixture
def data(sound_store, tmp_path):
    return shutil.copytree(sound_store, tmp_path / "data")


def edit(data, sql):
    with closing(sqlite3.connect(data / "nightref.db")) as connection:
        connection.executescript(sql)


def test_a_sound_store_passes_and_is_left_as_a_crash_left_it(doctor, sound_store, data):
    def contents():
        return {p.name: p.read_bytes() for p in data.iterdir() if "-shm" not in p.name}

    with closing(sqlite3.connect(data / "nightref.db")) as connection:
        connection.executescript("UPDATE campaign SET name = 'Manor' WHERE id = 1")
        before = contents()
    for name, content in before.items():
        (data / name).write_bytes(content)
    assert doctor() == {}
    assert "campaigns: 4 can be played" in doctor.said
    assert contents() == before


LODGE, DUST, TWIN = "campaign #1 Lodge", "campaign #2 Dust", "campaign #3 Twin"
OLDEST = "campaign_id = 1 AND place = 1"
UNREADABLE_STATE = (
    """UPDATE part SET text = '{"owl":1}' WHERE campaign_id = 1 AND key = 'game/state'"""
)
HARMS = {
    "state": (UNREADABLE_STATE, LODGE, "frozen"),
    "ended state": ("DELETE FROM part WHERE campaign_id = 4", "campaign #4 Old", "frozen"),
    "reminders": (
        "UPDATE part SET text = '{[}' WHERE campaign_id = 1 AND key LIKE 'lasting/%'",
        LODGE,
        "Lodge is frozen",
    ),
    "a reminder's zone": (
        """UPDATE part SET text = replace(text, 'Europe/', 'Mars/') WHERE campaign_id = 1""",
        LODGE,
        "fails",
    ),
    "log": (
        "UPDATE entry SET body = '{}' WHERE campaign_id = 1 AND number = 1000000",
        LODGE,
        "fails",
    ),
    "oldest undo": (f"UPDATE revision SET body = '{{' WHERE {OLDEST}", LODGE, "!undo fails"),
    "undo that does not fit": (
        f"UPDATE revision SET body = replace(body, 'cast', 'nobody') WHERE {OLDEST}",
        LODGE,
        "!undo fails",
    ),
    "redo": ("UPDATE revision SET body = '{}' WHERE place < 0", LODGE, "!redo fails"),
    "player": ("DELETE FROM player WHERE campaign_id = 1 AND number = 2", LODGE, "fails"),
    "copy of shipped rules": ("UPDATE source SET text = '=' WHERE campaign_id = 3", TWIN, "frozen"),
    "missing copy": ("DELETE FROM source WHERE campaign_id = 3", TWIN, "!status"),
    "earlier copy": (
        "UPDATE source SET text = '=' WHERE campaign_id = 2"
        " AND digest <> (SELECT source FROM campaign WHERE id = 2)",
        DUST,
        "!undo is refused",
    ),
    "profile": ("UPDATE person SET profile = '[' WHERE id = 1", "people", ": 1."),
    "zone": ("UPDATE person SET profile = replace(profile, 'Europe', 'Mars')", "people", ": 1."),
    "rolls": ("UPDATE member SET rolls = '[]' WHERE rolls <> '{}'", "rolls", ": 1."),
    "outbox": (
        "INSERT INTO outbox (network_id, room, time, body) VALUES (2, '#lodge', 0, '[')",
        "outbox",
        ": 1.",
    ),
    "table": ("DROP TABLE code", "store", "lacks the table code"),
    "column": ("ALTER TABLE inbox DROP COLUMN ran", "store", "lacks the column inbox.ran"),
    "reference": ("DELETE FROM person WHERE id = 2", "store", "whose person is missing"),
}


@pytest.mark.slow
@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.thorough
def test_it_finds_what_cannot_be_read(doctor, data, harm):
    sql, subject, words = HARMS[harm]
    edit(data, sql)
    found = doctor()
    assert list(found) == [subject]
    assert words in found[subject]


def test_it_finds_a_ruleset_that_cannot_begin_and_a_timer_that_will_fail(
    doctor, tmp_path, monkeypatch
):
    late, early = Ruleset("late"), Ruleset("early")

    @late.command
    def wind(t):
        t.after(timedelta(hours=1), ring, "a-secret")

    @late.timer
    def ring(t, word):
        raise KeyError(word)

    @early.hook
    def campaign_start(t):
        raise KeyError

    with sqlite.open_to_write(tmp_path / "data") as database:
        tables = Tables(database, plugins=[late])
        for command in ("!campaign new Lodge late", "!wind"):
            assert not tables.say("gm", command).refused
    monkeypatch.setattr(Config, "catalog", lambda _: Catalog(FEATURES, extra=[late, early]))
    found = doctor()
    assert "A timer fails, with KeyError at operating/test_doctor_findings.py" in found.pop(LODGE)
    assert "KeyError" in found.pop("ruleset early")
    assert not found
    assert "a-secret" not in doctor.said


@pytest.mark.thorough
def test_an_older_format_is_checked_on_an_upgraded_copy(doctor, tmp_path):
    (data := tmp_path / "data").mkdir()
    old = Path(shutil.copy(ROOT / "tests/saved_data/format-1/nightref.db", data))
    before = old.read_bytes()
    assert doctor() == {}
    assert "format 1" in doctor.said
    assert "campaigns: 3 can be played" in doctor.said
    assert (old.read_bytes(), list(data.iterdir())) == (before, [old])

    edit(data, "UPDATE campaign SET game = json_set(game, '$.state.owl', 1) WHERE id = 1")
    assert list(doctor()) == [LODGE]
    edit(data, "CREATE TABLE outbox_network_id_room_account_id (id)")
    assert "cannot be copied or upgraded" in doctor()["store"]


def test_an_upgrade_needs_room_for_its_backup(doctor, tmp_path, monkeypatch):
    (tmp_path / "data").mkdir()
    shutil.copy(ROOT / "tests/saved_data/format-1/nightref.db", tmp_path / "data")
    usage = namedtuple("usage", "free")(folder.LOW_DISK_BYTES + 1000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "Make room" in doctor()["store"]


@pytest.mark.slow
def test_it_finds_campaigns_whose_network_has_a_new_name_and_a_new_address(doctor, data):
    edit(data, "UPDATE network SET address = 'irc.example.org' WHERE kind = 'irc'")
    assert doctor(HOME.replace("home", "away")) == doctor(HOME.replace("irc.ex", "chat.ex")) == {}
    both = HOME.replace("home", "away").replace("irc.ex", "chat.ex")
    for _ in ("before a start", "after one"):
        (advice,) = doctor(both).values()
        assert "#1 Lodge, #2 Dust, #3 Twin cannot be played" in advice
        assert "call its section [irc.home] again" in advice
        assert "#4 Old cannot be resumed" in doctor.said
        assert "campaigns: 0 can be played" in doctor.said
        with sqlite.open_to_write(data) as database, database.transaction():
            Store(database).rooms.register([("irc", "away", "chat.example.org")])
    assert doctor(both.replace("away", "home")) == {}


def test_it_finds_operators_who_are_on_no_network(doctor):
    named = ["Home/me", "away/me", "me", "@me:example.org", "home/"]
    assert list(doctor(f"operators = {named}\n{HOME}")) == [f"operator {n}" for n in named[1:]]


@pytest.mark.slow
def test_it_finds_a_port_that_is_taken_or_wanted_twice(doctor, data):
    port = free_port()
    health, web = f"[health]\nlisten = {port}\n", f"[web]\nlisten = {port}\n"
    assert doctor(HOME + health) == doctor(HOME + web) == {}
    assert list(doctor(HOME + health + web)) == ["web"]
    with socket.create_server(("127.0.0.1", port)):
        assert list(doctor(HOME + web)) == ["web"]
        assert list(doctor(HOME + health)) == ["health"]
        with sqlite.folder_lock(data):
            assert list(doctor(HOME + health)) == ["health"]


@pytest.mark.slow
def test_it_finds_locks_that_would_stop_a_start(doctor, data):
    with closing(sqlite3.connect(data / "nightref.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "Close any other program" in doctor()["store"]
    (data / "nightref.lock").write_text("Keep out. " * 100)
    assert "nightref.lock should be empty" in doctor()["store"]


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("stray", ["nightref.db", "nightref.lock", "matrix-1/me/session.json"])
def test_run_as_root_it_finds_a_file_that_the_bots_user_cannot_write(doctor, data, stray):
    (data / "matrix-1/me").mkdir(parents=True)
    (data / "matrix-1/me/session.json").touch()
    for path in (data, *data.rglob("*")):
        os.chown(path, 12345, 12345)
    assert doctor() == {}
    os.chown(data / stray, 0, 0)
    assert stray in doctor()["data folder"]


def test_it_finds_a_data_folder_that_is_a_link_to_nothing(doctor, tmp_path):
    (tmp_path / "data").symlink_to(tmp_path / "unmounted/data")
    assert "Cannot write in" in doctor()["data folder"]


def test_it_finds_an_old_sqlite(doctor, data, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    assert "needs 3.35" in doctor()["store"]


@pytest.mark.slow
def test_it_finds_what_would_keep_a_writer_waiting_for_postgres(
    doctor, postgres, tmp_path, monkeypatch
):
    import psycopg

    url = postgres.new_database()
    with Config(tmp_path, BotSettings(database=url)).open_database(writer=True) as database:
        fill(database)
    assert doctor(url=url) == {}
    assert "campaigns: 4 can be played" in doctor.said
    with psycopg.connect(url) as other:
        other.execute("LOCK TABLE fact")
        assert f"process {other.info.backend_pid} keeps locked" in doctor(url=url)["store"]

    query(url, f"CREATE ROLE visitor LOGIN PASSWORD '{PASSWORD}'")
    visitor = url.replace("//nightref:", "//visitor:")
    for change, words in (
        ("GRANT SELECT ON ALL TABLES IN SCHEMA public TO visitor", "change account."),
        ("GRANT ALL ON ALL TABLES IN SCHEMA public TO visitor", "change account_id_seq."),
        ("ALTER ROLE visitor SET default_transaction_read_only = on", "is read-only"),
    ):
        query(url, change)
        assert words in doctor(url=visitor)["store"]
    query(
        url, "ALTER ROLE visitor RESET ALL; GRANT ALL ON ALL SEQUENCES IN SCHEMA public TO visitor"
    )
    assert doctor(url=visitor) == {}
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, lambda _: None])
    assert "needs an upgrade" in doctor(url=visitor)["store"]
    assert doctor(url=url) == {}
    query(url, "DROP TABLE code")
    assert '"code" does not exist' in doctor(url=url)["store"]


def test_it_finds_a_database_that_was_started_before_the_move(doctor, postgres, data):
    url = postgres.new_database()
    with Config(data, BotSettings(database=url)).open_database(writer=True) as database:
        tables = Tables(database)
        assert "nightref move" in doctor(url=url)["SQLite store"]
        tables.lodge()
        assert doctor(url=url) == {}
        assert "nightref.db is not used" in doctor.said
