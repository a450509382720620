"""Whatever works on SQLite works on PostgreSQL, and a store can move there."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from nightref._features.all import FEATURES
from nightref._rules.catalog import Catalog
from nightref._runtime.config import BotSettings, Config
from nightref._store import Store
from nightref._store.copying import fill_postgres, upgraded_copy
from nightref._store.query import table_name
from nightref._store.schema import TABLES
from nightref._store.sqlite import SqliteFile, in_memory
from nightref._transcript.player import check
from nightref._transcript.stage import Stage
from nightref.adapter import File
from tests.core.operating.rig import nightref, write_config
from tests.support.pictures import png
from tests.support.postgres import PASSWORD, query
from tests.support.processes import free_port
from tests.support.stories import check_searches, found
from tests.support.tables import Tables

EXPORT = Path(__file__).parents[2] / "saved_data/format-1/lodge.json"

TRANSCRIPTS = Path(__file__).parents[2] / "transcripts"
GAME = (TRANSCRIPTS / "dead-of-night.txt").read_text()


def opened(folder, url, *, writer=True):
    return Config(folder, BotSettings(database=url)).open_database(writer=writer)


@pytest.fixture(scope="module")
def shared(postgres_server, tmp_path_factory):
    return tmp_path_factory.mktemp("data"), postgres_server.new_database()


@pytest.fixture
def database(shared):
    with opened(*shared) as database:
        yield database
        for model in reversed(TABLES[1:]):
            database.run(f"DELETE FROM {table_name(model)}")


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize(
    "path", sorted(TRANSCRIPTS.rglob("*.txt")), ids=lambda path: f"{path.parent.name}/{path.name}"
)
def test_a_transcript_plays(database, path):
    assert check(
        Stage(Store(database), Catalog(FEATURES)), path.read_text("utf-8"), path.name, path.parent
    )


def test_links_identities_and_erasing_work_as_on_sqlite(database):
    def play(tables):
        tables.lodge()
        heard = [
            tables.say("@gm", f"!link {tables.say('gm', '!link').code}", "!hall", id="$1"),
            tables.say("@ida", "!note The door is ajar", "!hall", id="$2", encrypted=True),
            tables.say("@ida", "!note The door is ajar", "!hall", id="$2"),
            tables.whisper("@ida", f"iam {tables.whisper('ida', 'iam').code}"),
            tables.say("@ida", "!sheet", "!hall"),
            tables.say("gm", "!whisper Bram 100% of it? It's behind you"),
            tables.say("bram", "!forget me"),
            tables.say("gm", "!log"),
            tables.say("@gm", "!unlink", "!hall"),
            tables.say("gm", "!campaign delete Lodge confirm"),
            tables.say("gm", "!campaign list"),
        ]
        return [(answers.places, answers.refused, answers.text) for answers in heard]

    with closing(in_memory()) as sqlite:
        ours, theirs = play(Tables(database)), play(Tables(sqlite))
    # A recovery code is random.
    assert [a for a in ours if "code" not in a[2]] == [a for a in theirs if "code" not in a[2]]
    assert "deleted for good" in ours[-2][2]


def test_pictures_survive_a_move_and_a_backup(database, tmp_path):
    with closing(in_memory()) as sqlite:
        tables = Tables(sqlite).lodge()
        for seed in range(3):
            tables.whisper("gm", f"handout new map{seed}", file=File("a.png", png(seed)))
        fill_postgres(sqlite, database)
    tables = Tables(database)
    assert tables.say("gm", "!handout show map2").pictures == {"#lodge": png(2)}
    tables.whisper("gm", "handout new map3", file=File("a.png", png(3)))
    assert "4 of 300" in tables.whisper("gm", "pictures").text
    with upgraded_copy(database) as copy:
        assert Tables(copy).say("gm", "!handout show map3").pictures == {"#lodge": png(3)}


def test_a_nul_in_any_text_harms_nothing(database):
    tables = Tables(database)
    more = {"room": "#a\0b", "name": "g\0m"}
    assert "Lodge" in tables.say("g\0m", "!campaign new Lodge\0 horrors", id="\0", **more).text
    assert not tables.say("g\0m", "!note a\0b", id="\0", **more).letters
    assert not tables.say("g\0m", "!note the\0door", **more).refused
    assert "door" in tables.say("g\0m", "!log", **more).text
    with database.transaction():
        tables.store.rooms.remember(tables.irc, "k\0", "v\0", "\0")
    assert tables.store.rooms.recall(tables.irc, "k\0") == "v\ufffd"


def test_an_export_comes_back_the_same_from_postgres(postgres, tmp_path):
    nightref("play", "--data", tmp_path / "table", stdin=GAME)
    exported = nightref("export", "--data", tmp_path / "table").stdout
    (tmp_path / "lodge.json").write_text(exported)
    config = write_config(tmp_path, postgres.new_database())
    assert "Imported" in nightref("import", tmp_path / "lodge.json", "--config", config).stdout
    assert nightref("export", "--config", config).stdout == exported


@pytest.mark.slow
def test_one_command_moves_a_store_and_play_goes_on(postgres, tmp_path):
    data, url = tmp_path / "data", postgres.new_database()
    nowhere = f"irc://127.0.0.1:{free_port()}"
    nightref("play", "--data", data, stdin=GAME)
    before = (data / "nightref.db").read_bytes()
    config = write_config(tmp_path, url)
    for early in (["doctor"], ["run", nowhere], ["import", EXPORT], ["doctor"]):
        done = nightref(*early, "--config", config)
        assert done.returncode == 1
        assert "Run `nightref move`" in done.stdout
        assert "nightref run" not in done.stdout
    assert "Moved 1 campaign" in nightref("move", "--config", config).stdout
    assert (data / "nightref.db").read_bytes() == before

    again = nightref("move", "--config", config)
    assert again.returncode == 1
    assert "is not empty" in again.stdout
    with opened(data, None, writer=False) as old, opened(data, url) as new:
        for table in map(table_name, TABLES[1:]):
            select = f"SELECT * FROM {table}"
            assert sorted(new.all(select), key=str) == sorted(old.all(select), key=str)
        # Each of these takes a new id, which must follow those that were copied.
        assert "Attic" in Tables(new).say("new", "!campaign new Attic horrors", "#attic").text
        check(Stage(Store(new), Catalog(FEATURES)), "gm: !redo\ngm: !status\n> Bram 4 SP", "more")


@pytest.mark.slow
def test_a_second_writer_is_refused_but_a_reader_is_not(postgres, tmp_path):
    config = write_config(tmp_path, url := postgres.new_database())
    with opened(tmp_path, url) as database:
        Tables(database).lodge()
        assert "in use" in nightref("import", EXPORT, "--config", config).stdout
        assert '"Lodge"' in nightref("export", "--config", config).stdout


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        ("UPDATE fact SET value = '99' WHERE key = 'version'", "newer than this nightref"),
        ("DROP TABLE fact; CREATE TABLE fact (id int); DROP TABLE outbox", "not a nightref store"),
    ],
)
def test_a_newer_or_foreign_database_is_refused_untouched(postgres, tmp_path, change, refusal):
    with opened(tmp_path, url := postgres.new_database()):
        pass
    query(url, change)
    before = query(url, "SELECT xmin::text, * FROM fact")
    done = nightref(
        "run", "--config", write_config(tmp_path, url), f"irc://127.0.0.1:{free_port()}"
    )
    assert done.returncode == 1
    assert refusal in done.stdout
    assert query(url, "SELECT xmin::text, * FROM fact") == before


@pytest.mark.slow
@pytest.mark.thorough
@pytest.mark.parametrize(
    ("password", "command", "advice"),
    [
        ("hunter2", "run", "authentication failed"),
        ("hunter2", "backup", "authentication failed"),
        ("hunt@er2", "doctor", "%40"),
        ("hunt/er2", "doctor", "%2F"),
        ("hunt%zzer2", "export", "%25"),
    ],
)
def test_the_password_is_never_shown(postgres, tmp_path, password, command, advice):
    url = postgres.new_database().replace(PASSWORD, password)
    section = f'[irc.home]\nhost = "127.0.0.1"\nport = {free_port()}\n'
    done = nightref(command, "--config", write_config(tmp_path, url, section))
    assert done.returncode == 1
    assert advice in done.stdout
    assert "hunt" not in done.stdout
    assert "er2" not in done.stdout


def test_a_role_that_may_make_no_tables_is_told_so(postgres, tmp_path):
    query(url := postgres.new_database(), f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'")
    query(url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC")
    config = write_config(tmp_path, url.replace("//nightref:", "//guest:"))
    assert "Make the role its owner" in nightref("doctor", "--config", config).stdout


@pytest.mark.thorough
def test_a_missing_extra_is_named(tmp_path):
    (tmp_path / "psycopg.py").write_text("raise ImportError")
    config = write_config(tmp_path, f"postgresql://127.0.0.1:{free_port()}/game")
    done = nightref("export", "--config", config, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert ".[postgres]" in done.stdout


def test_the_story_is_searched_backed_up_and_erased(tmp_path, postgres_server):
    with opened(tmp_path, postgres_server.new_database()) as database:
        tables = Tables(database).lodge()
        tables.say("gm", "!story on")
        check_searches(tables)
        database.back_up(tmp_path / "copy.db")
        with closing(SqliteFile(tmp_path / "copy.db")) as copy:
            assert found(Tables(copy), "钥匙") == found(tables, "钥匙") != []
        tables.say("ida", "!story me off")
        assert not database.all("SELECT 1 FROM passage WHERE words LIKE '%lanterns%'")
