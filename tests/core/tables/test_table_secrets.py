"""What a row keeps for the GMs, and what a player can read without them."""

import pytest

from nightref.adapter import File
from tests.core.tables.test_table_files import foundry
from tests.support.tables import Tables

CHEST = '<p>A chest.</p><section class="secret"><p>A mimic, with [[/r 1d8]] teeth.</p></section>'


@pytest.fixture
def tables():
    tables = Tables().lodge()
    text = foundry({"description": CHEST}, {"text": "<section class=secret>A mimic."}, name="Loot")
    tables.whisper("gm", "!table load", file=File("loot.json", text.encode()))
    tables.say("gm", "!table loot", dice=[1, 7])
    return tables


def assert_only_for_the_gm(answers, place):
    assert "A chest." in answers.to(place)
    assert "mimic" not in answers.to(place)
    assert "1d8" not in answers.to(place)
    assert "A mimic, with 7 teeth." in answers.to("gm")


def test_a_secret_goes_to_the_gms_whoever_rolls(tables):
    assert_only_for_the_gm(tables.say("gm", "!table loot", dice=[1, 7]), "#lodge")
    assert_only_for_the_gm(tables.say("ida", "!table loot", dice=[1, 7]), "#lodge")
    assert_only_for_the_gm(tables.whisper("ida", "!table loot", dice=[1, 7]), "ida")
    assert tables.say("gm", "!table loot", dice=[6]).to("#lodge").endswith("(the GM's to tell)")
    for command in ("!log 20", "!recap", "!find mimic", "!export", "!export html"):
        for who in ("ida", "gm"):
            assert "teeth" not in tables.say(who, command).to("#lodge")
        assert "teeth" not in tables.whisper("ida", command).text
    assert "teeth" in tables.whisper("gm", "!log 20").text


def test_a_secret_stays_one_in_a_deck_and_in_another_table(tables):
    tables.say("gm", "!deck new hoard loot")
    assert_only_for_the_gm(tables.say("ida", "!draw hoard", dice=[1, 7]), "#lodge")
    tables.whisper("gm", "!table new room Dust | [[table loot]]")
    assert_only_for_the_gm(tables.say("gm", "!table room", dice=[2, 1, 7]), "#lodge")


@pytest.mark.parametrize(("kind", "name"), [("table", "loot"), ("scenario", "")])
def test_a_secret_stays_one_when_it_is_saved_and_loaded(tables, kind, name):
    saved = tables.whisper("gm", f"!{kind} save {name}")
    (file,) = [letter.parcel.file for letter in saved.letters if letter.parcel.file]
    again = Tables().lodge()
    assert not again.say("gm", f"!{kind} load {name}", file=file).refused
    assert_only_for_the_gm(again.say("gm", "!table loot", dice=[1, 7]), "#lodge")


def test_a_table_that_only_a_secret_names_stays_hidden(tables):
    tables.whisper("gm", "!table new traps Needle | Gas")
    tables.whisper("gm", "!table new doors Oak [[gm]][[table traps]][[/gm]] door | Iron")
    answers = tables.say("gm", "!table doors", dice=[1, 2])
    assert answers.to("#lodge") == "doors: 1d2 [1] = 1: Oak door"
    assert "Gas" in answers.to("gm")
    assert "Gas" in tables.say("ida", "!table doors", dice=[1, 2]).to("gm")
    assert "traps" not in tables.say("ida", "!table list").text
