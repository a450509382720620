"""A mistake in a file is found at load, and named with its line and key."""

import pytest

from nightref import Document
from nightref._base.errors import SetupError
from nightref._features.all import FEATURES
from nightref._rules.catalog import Catalog
from nightref_homebrew import homebrew
from nightref_homebrew._names import CORE_COMMANDS
from tests.plugins.homebrew.rig import play_examples

HEAD = """name = "game"
[stats]
cool = 1
[tracks]
Stress = 0
[checks.move]
roll = "2d6 + stat"
"""


def problem(text):
    with pytest.raises(SetupError) as raised:
        homebrew.build(Document(text, "game.toml"))
    return str(raised.value)


@pytest.mark.parametrize(
    ("last", "told"),
    [
        ('targte = 7', "checks.move.targte: there is no such key. Did you mean target?"),
        ('target = "7 + col"', 'target: there is no number called "col". Did you mean cool?'),
        ('target = "total"', '"total" has no value here'),
        ('target = "7 +"', "ends too soon"),
        ('target = "1d6 > 3"', "a comparison belongs in"),
        ('target = "7 / 0"', "divide by zero"),
        ('target = true', "whole number"),
        ('target: 7', "a line must be key = value"),
        ('target = 99999999999999999999', "1,000,000"),
        ('target = "__import__(1)"', "no number called"),
        ('roll_if = { "cool > 1" = "2000d6" }', "1,000 dice"),
        ('roll_if = { "1d6 > 1" = "1d6" }', "dice cannot be rolled here"),
        ('roll_if = { "cool" = "7" }', "must hold dice"),
        ('flags = ["cool"]', "used under stats too"),
        ('flags = ["(a+)+$"]', "a name starts with a letter"),
        ('flags = ["hit and run"]', 'cannot hold the word "and"'),
        ('bands = { a = { to = 6 }, b = { from = 6 } }', "b: it overlaps a"),
        ('bands = { a = { to = 6 }, b = { from = 8 } }', "no band holds 7"),
        ('bands = { a = { to = 6 }, b = { from = 7, to = 9 } }', "totals over 9"),
        ('bands = { a = { from = 9, to = 7 } }', "more than to"),
        ('bands = { Miss = { to = 6 }, miss = { from = 7 } }', "given twice"),
        ('triggers.t = { change = { Stres = 1 } }', "Did you mean Stress?"),
        ('triggers.t = { change_opponent = { Stress = 1 } }', "vs_character"),
        ('triggers.t = { when = "dobles" }', "Did you mean doubles?"),
        ('triggers.t = { when = "doubles and" }', "a test is missing"),
        ('triggers.t = { when = "(doubles or fails and cool" }', "brackets"),
        ('triggers.t = { when = "count(cool > 1)" }', "must name the dice"),
        ('triggers.t = { when = "count(roll > count(roll = 1))" }', "cannot hold another"),
        ('triggers.t = { when = "if(cool, 1)" }', "write it like: if("),
        ('triggers.t = { when = "if(1d6 > 3, 1, 0)" }', "dice cannot be rolled here"),
        ('triggers.t = { when = "max(cool)" }', '"max(cool)" has no value here'),
        ('triggers.t = { check = "move" }', "its steps would never end: Move → Move"),
        ('triggers.t = { check = "mvoe" }', "Did you mean Move?"),
        ('triggers.t = { with = { stat = 1 } }', "it needs `check`"),
        ('triggers.t = { at = 3 }', "it needs roll_on"),
        ('triggers.t = { who = "opponent" }', "has an opponent"),
        ('triggers.t = { drop = true }', "with `item`"),
        ('triggers.t = { draw = "fate" }', 'no deck "fate"'),
        ('triggers.t.steps = [\n{ say = "A." },\n{ set = { Stres = 1 } }]', "Did you mean Stress?"),
        ('triggers.t.steps = [\n{ when = "cool" },\n{ when = "col" }]', "Did you mean cool?"),
        ('values = { a = "b", b = "a" }', 'values.a: there is no number called "b"'),
        ('values = { cool = 1 }', "that name is used"),
        ('target = "count(roll = 1)"', "there are none here yet"),
        ('answer = "parry"', 'no check "parry"'),
        ('like = "move"', "a check above this one"),
        ('command = "roll"', "would hide !roll"),
        ('[checks.b]\nroll = 1\ndice = { cool = "1d6" }', "used under stats too"),
        ('[checks.b]\ndice = { a = "1d6" }\nroll = "a + 1d6"', "dice cannot be rolled here"),
        ('[faces]\na = ["", "hit"]\n[checks.b]\nroll = "hit"\ndice.a = "1d6"', "(cool)d2"),
        ('[faces]\na = ["hit!"]', "write a face like"),
        ('[conditions]\nDazed = "a while"', '"2 rounds"'),
        ('[tracks.Heat]\nmax = 3\nfalling = { 3 = "Cool." }', "a level from 0 to 2"),
        ('[tables.t]\nrows = { "1-3" = "A.", "5-6" = "B." }', "there is a gap"),
        ('[tables.t]\nrows.1 = { say = "A.", roll_on = "t" }', "never end"),
        ('[spends]\nx = { choose = 2 }', "it needs reroll = true"),
        ('[spends]\nx = { add = { dark = 1 } }', "no group of dice"),
        ('[spends]\nx = { bonus = 1, by = "opponent", when = "natural = 1" }', "no value here"),
        ('[order]\nroll = "1d6"\n[checks.b]', "checks.b.roll: it is missing"),
        ('help = ', "the value cannot be read"),
        ('help = "Roll', "help: a quotation mark is never closed"),
        ('flags = ["a",', "flags"),
        ('triggers.t = { roll_on = "omens" }', 'no table "omens"'),
        ('[tracks.Undo]', "would hide !undo"),
        ('[tracks."Roll call"]', "would hide !roll"),
        ('[tracks.Cool]', "used under stats too"),
        ('[tracks.d6]', "a meaning of its own"),
        ('[tracks.Heat]\nmax = 3\nstart = 4', "start: it must be from 0 to 3"),
        ('[tracks.Heat]\nmax = "heat + 1"', 'no number called "heat"'),
        ('[tracks.Heat]\nthresholds = { three = "Hot." }', "must be a level"),
        ('[tracks.Heat]\nshared = true\nscene_end = "cool"', 'no number called "cool"'),
        ('[settings]\nprefix = 1', "the bot uses that name"),
        ('[settings]\nmodel_config = 1', "the bot uses that name"),
        ('[settings]\nmood = "grim"', "true or false"),
        ('[spends]\nx = { cost = { Stress = -1 } }', "a cost is 1 or more"),
        ('[posts]\np = { every = "1s", say = "Tick." }', "a minute or more"),
        ('[posts]\np = { every = 30, say = "Tick." }', "not a span of time"),
        ('[posts]\np = { say = "Tick." }', "say when"),
        ('[tables]\nempty = []', "a list of texts"),
        ('[tables]\nloot = ["[[gm]]A mimic", "Teeth[[/gm]]"]', "must be closed"),
        ('[clocks]\nAlarm = 1000', "at most 24"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_with_its_line(last, told):
    text = HEAD + last
    message = problem(text)
    assert message.startswith(f"game.toml, line {text.count(chr(10)) + 1}: ")
    assert told in message


def test_a_key_is_not_blamed_on_one_of_its_name_further_down():
    text = HEAD.replace('roll = "2d6 + stat"', 'help = "Act."') + '[order]\nroll = "1d6"\n'
    assert problem(text).startswith("game.toml, line 6: checks.move.roll: it is missing")


@pytest.mark.parametrize("quote", ['"""', "'''", "'"])
def test_a_quotation_that_is_never_closed_is_placed_where_it_opens(quote):
    message = problem(f"{HEAD}help = {quote}Act.\ntarget = 7\n")
    assert message == "game.toml, line 8: help: a quotation mark is never closed."


def test_the_line_for_new_players_must_work():
    assert 'line 1: example: There is no stat "col"' in problem(f'example = "Ida col=1"\n{HEAD}')


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("[stats]\n" + "".join(f"s{n} = 1\n" for n in range(9000)), "4,000 values"),
        ("[stats]\n" + "".join(f"s{n} = 1\n" for n in range(61)), "limit is 60"),
        ("a" + ".a" * 100_000 + " = 1", "nested deeper"),
        ("a = " + "[" * 100_000, "nested deeper"),
        ("a = " + "9" * 100_000, "thousands of digits"),
        ("a = " + "“" * 80_000, "game.toml"),
        ("a = " + '"\\' * 100_000, "game.toml"),
        ('a = """\n' + '\\"""\n' * 40_000, "game.toml"),
        ("a " * 100_000, "game.toml"),
        ("#" * 300_000, "256 KB"),
    ],
    ids=range(10),
)
def test_a_hostile_file_gets_a_short_refusal(text, told):
    message = problem(f'name = "game"\n{text}')
    assert told in message
    assert len(message) < 200


UNTIDY = """NAME = “My Game”
[ Stats ]
Sharp Eye = { Min = −1, MAX = 3 }
Stärke = 2
[Tracks.Hit Points]
Start = "sharp  eye + 2"
Shared = False
[Checks.MOVE]
Roll = ‘2D6 + Stat’
Triggers.bad luck = { When = "DOUBLES", Change = { hit points = −1 }, Say = "Don’t” }
[Examples]
one = “““
gm: !campaign new Test my game
ida: !char new Ida sharp=1
@dice 2 2
ida: !check starke
> = 6. Don’t. Hit Points 3→2
”””
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_file_reads_the_same_however_it_was_typed_and_saved(encoding, line_end):
    play_examples(Document(UNTIDY.replace("\n", line_end).encode(encoding), "game.toml"))


def test_a_file_copied_with_its_markdown_fence_keeps_its_lines():
    assert "line 9: checks.move.target" in problem(f'```toml\n{HEAD}target = "x"\n```\n')


@pytest.mark.parametrize(
    ("typed", "name"),
    [("  Owl’s  NEST! ", "owls-nest"), ("Мой мир", "мой-мир"), ("ゲーム", "ゲーム")],
)
def test_a_games_name_becomes_one_word(typed, name):
    assert homebrew.build(Document(f'name = "{typed}"', "game.toml")).name == name


def test_a_missed_example_is_placed_by_the_files_own_lines():
    with pytest.raises(AssertionError, match="line 17: This did not hold"):
        play_examples(Document(UNTIDY.replace("= 6.", "= 7."), "game.toml"))


def test_the_names_kept_from_tracks_are_commands_of_the_core():
    """The list must never grow: that would refuse files that load today."""
    menu = Catalog(FEATURES).menu
    assert [name for name in CORE_COMMANDS if menu.split(name) is None] == []
