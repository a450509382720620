"""What any released version saved, this one opens whole."""

import functools
import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from nightref._cli.moving import import_campaign
from nightref._features.archive import copying as archive
from nightref._runtime.config import Config
from nightref._store.migrations import current_version
from nightref._store.sqlite import FILE_NAME, in_memory, open_to_write
from nightref.adapter import plain_text
from tests.saved_data.make import FOLDER, GAMES, make
from tests.support.tables import Tables

VERSIONS = range(1, current_version() + 1)


@pytest.fixture(params=VERSIONS, ids="format {}".format)
def saved(request):
    return FOLDER / f"format-{request.param}"


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """A folder with a format's exports in its store. It is made once, since an import is slow."""

    @functools.cache
    def imported(saved):
        folder = tmp_path_factory.mktemp("imported")
        for name in GAMES:
            import_campaign(Config(folder), saved / f"{name}.json")
        return folder

    return imported


@pytest.fixture(params=["store", "exports"])
def tables(request, saved, imported, tmp_path):
    if request.param == "store":
        shutil.copy(saved / FILE_NAME, tmp_path)
    else:
        shutil.copytree(imported(saved), tmp_path, dirs_exist_ok=True)
    with open_to_write(tmp_path) as database:
        tables = Tables(database)
        tables.stage.now += 60
        yield tables


def test_sheets_seats_and_house_rules_are_there(tables):
    assert "Ida 3 SP" in tables.say("bram", "!status").text
    assert "Escape 7" in tables.say("ida", "!sheet").text
    assert "6 SP" in tables.whisper("gm", "sheet Owlman").text
    assert tables.say("ida", "!sheet Owlman").refused
    assert "12h" in tables.say("ida", "!rules nudge_after").text
    assert "spiders" in tables.say("bram", "!line").text
    assert "Sam 5 Willpower" in tables.say("sam", "!status", "#woods").text
    assert "silver" in tables.whisper("gale", "sheet Stag").text
    assert "4→5" in tables.say("gale", "!approve", "#woods").text
    assert "XP 1→2" in tables.say("vee", "!check cool", "#dust", dice=[1, 1]).text


def test_linked_rooms_and_joined_accounts_are_there(tables):
    answers = tables.say("@ida", "!spend inspiration escape", "!hall")
    assert "SP 3→2" in answers.to("#lodge")


def test_undo_and_redo_go_on_where_they_were(tables):
    tables.say("gm", "!redo")
    assert "Bram 4 SP" in tables.say("gm", "!status").text
    for _ in range(3):
        assert not tables.say("gm", "!undo").refused
    assert "Ida 4 SP" in tables.say("gm", "!status").text
    tables.say("mc", "!undo", "#dust")
    assert "Harm 0→1" in tables.say("mc", "!harm Vee +1", "#dust").text


@pytest.mark.thorough
def test_each_timer_rings_once(tables):
    heard = tables.wait(6 * 86_400).letters
    rung = [plain_text(letter.parcel.spans) for letter in heard if letter.network == tables.irc]
    for words in ("the lights fail", "light the candles", "the battery dies"):
        assert sum(words in text for text in rung) == 1
    assert "light the candles" in tables.wait(7 * 86_400).text


def test_the_log_is_whole_and_keeps_its_secrets(tables, saved):
    for id, name in enumerate(GAMES, 1):
        entries = json.loads((saved / f"{name}.json").read_bytes())["campaign"]["entries"]
        assert tables.store.journal.count(id) == len(entries)
    log = tables.say("gm", "!log 50").text
    assert "12 vs 16" in log
    assert "señor 🦉" in log
    assert "portrait" not in log
    assert "portrait" in tables.whisper("ida", "log 50").text


def test_a_store_keeps_what_no_export_holds(saved, tmp_path):
    shutil.copy(saved / FILE_NAME, tmp_path)
    with open_to_write(tmp_path) as database:
        tables = Tables(database)
        (letter,) = tables.store.mail.waiting()
        assert plain_text(letter.parcel.spans) == "Still on its way"
        assert tables.store.rooms.recall(tables.irc, "mask:ida") == "ida"
        assert not tables.say("@gm", "!roll d6", "!hall", id="$1").letters
        assert "= 10" in tables.say("ida", "!roll flee", dice=[1, 2]).text


def test_an_upgraded_store_has_the_tables_of_a_new_one(saved, tmp_path):
    """This fails when the schema is changed without a step in the migrations."""

    def shape(database):
        sql = (
            'SELECT m.name, c.name, c.type, c."notnull" FROM sqlite_master m'
            " LEFT JOIN pragma_table_info(m.name) c WHERE m.name NOT LIKE 'sqlite%'"
        )
        return set(database.all(sql))

    shutil.copy(saved / FILE_NAME, tmp_path)
    with open_to_write(tmp_path) as upgraded, closing(in_memory()) as new:
        assert shape(upgraded) == shape(new)


def test_each_format_has_its_files_and_the_script_still_works(tmp_path):
    exports = [json.loads(path.read_bytes()) for path in FOLDER.glob("*/lodge.json")]
    assert {export["version"] for export in exports} == set(range(1, archive.VERSION + 1))
    make(tmp_path / "new")
    with closing(sqlite3.connect(tmp_path / "new" / FILE_NAME)) as store:
        assert store.execute("SELECT count(*) FROM campaign").fetchone() == (len(GAMES),)


def test_what_was_logged_then_is_found_now(tables):
    assert "señor 🦉" in tables.say("bram", "!find SENOR").text
    assert "your face" in tables.whisper("ida", "find portrait").text
    assert "your face" not in tables.say("ida", "!find portrait").text
