"""`[[gm]]` hides nothing outside a random table, so it is refused where players would get it."""

import pytest

from nightref.adapter import File
from tests.support.tables import Tables

TEXT = "A chest. [[gm]]A mimic.[[/gm]]"
SCENARIO = 'scenario = "Moor"\nruleset = "dead-of-night"\n'


@pytest.fixture
def tables():
    tables = Tables().lodge()
    tables.whisper("gm", "!scene plan Attic")
    return tables


@pytest.mark.parametrize(
    "command",
    [
        "scene plan Cellar\n",
        "scene read",
        "scenario about",
        "handout new letter",
        "clue",
        "threshold 6",
        "remind in 10-20m",
        "ask all",
        "whisper Ida",
    ],
)
def test_a_text_for_players_is_refused(tables, command):
    before = tables.stored()
    answers = tables.whisper("gm", f"!{command} {TEXT}")
    assert answers.refused
    assert answers.places == ["gm"]
    assert "!scene note" in answers.text
    assert tables.stored() == before


@pytest.mark.parametrize("command", ["scene note", "scenario notes", "note"])
def test_a_gms_notes_may_have_it(tables, command):
    assert not tables.whisper("gm", f"!{command} {TEXT}").refused


@pytest.mark.parametrize(
    ("part", "is_refused"),
    [
        ('[[scenes]]\ntitle = "Cellar"\nread =', True),
        ("[handouts.letter]\ntext =", True),
        ("[thresholds]\n6 =", True),
        ("about =", True),
        ('[[scenes]]\ntitle = "Cellar"\nnotes =', False),
        ("notes =", False),
    ],
)
def test_in_a_scenarios_file(part, is_refused):
    file = File("moor.toml", f'{SCENARIO}{part} "{TEXT}"\n'.encode())
    answers = Tables().say("gm", "!scenario load", file=file)
    assert (answers.refused, "Only a random table" in answers.text) == (is_refused, is_refused)
    assert "mimic" not in answers.to("#lodge")


def test_a_plan_confirms_what_will_be_read_out(tables):
    answers = tables.whisper("gm", "!scene plan Cellar\nWater laps.")
    assert "It will read:" in answers.text
    assert "Water laps." in answers.text
