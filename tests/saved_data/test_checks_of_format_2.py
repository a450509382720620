"""A check that was made with format 2 can be amended and then voided, also after an undo."""

import shutil

import pytest

from nightref._runtime.config import Config
from nightref._store.sqlite import FILE_NAME
from tests.saved_data.make import FOLDER
from tests.support.tables import Tables


@pytest.fixture
def tables(tmp_path):
    shutil.copy(FOLDER / "format-2-in-mid-play" / FILE_NAME, tmp_path)
    with Config(tmp_path).open_database(writer=True) as database:
        yield Tables(database)


def test_a_hold_on_an_old_reroll_goes_with_its_check(tables):
    assert "Ida SP 6→7 (taken back)" in tables.say("cleo", "!hold Ida").text
    voided = tables.say("gm", "!void Ida").text
    assert "Cleo SP 7→8" in voided
    assert "Owlman gains 1 SP" in voided
    assert "Tension 6/12. Ida 8 SP; Bram 7 SP; Cleo 8 SP" in tables.say("gm", "!status").text


def test_a_check_that_undo_brings_back_is_rerolled_and_voided(tables):
    while "reroll" not in (undone := tables.say("gm", "!undo")).text:
        assert not undone.refused
    rerolled = tables.say("ida", "!reroll", dice=(1, 2)).text
    assert "Owlman gains 1 SP" in rerolled
    assert "SP 9→8 (taken back)" in rerolled
    voided = tables.say("gm", "!void Ida").text
    assert "Ida SP 6→8 (void)" in voided
    assert "Owlman gains" not in voided
    assert "6 SP" in tables.whisper("gm", "sheet Owlman").text


def test_a_later_loss_is_judged_without_an_old_check(tables):
    assert "Goblin is out" in tables.say("dm", "!hp Goblin -20", "#keep").text
    assert "Goblin is back" in tables.say("dm", "!void Vee", "#keep").text
    assert "10 HP" in tables.whisper("dm", "sheet Goblin").text


def test_an_old_check_of_a_file_game_is_pushed_and_voided(tables):
    tables.say("mu", "!resume", "#hull")
    assert "Stress 1→2" in tables.say("rip", "!push", "#hull", dice=(2, 2, 2, 2)).text
    assert "Stress 2→1" in tables.say("mu", "!void Rip", "#hull").text
