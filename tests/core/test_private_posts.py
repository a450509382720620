"""What a GM does in private reaches the players only when the GM means it to."""

import pytest

from nightref.adapter import File
from tests.support.pictures import png
from tests.support.tables import Tables

LOUD = ["handout show letter", "handout show letter Ida", "whisper Ida vicar", "tension +1"]


@pytest.fixture
def tables():
    tables = Tables().lodge()
    for text in ("handout new letter The vicar did it.", "scene plan Crypt", "monster new Owlman"):
        assert not tables.whisper("gm", text).refused
    return tables


@pytest.mark.parametrize("command", [*LOUD, "rules set starting_sp 3", "monster remove Owlman"])
@pytest.mark.parametrize("note", ["!scene note", "scene note", "!scenario notes"])
def test_a_note_keeps_the_commands_in_it(tables, note, command):
    answers = tables.whisper("gm", f"{note} If they open the tomb:\n!{command}\nThen wait.")
    assert answers.places == ["gm"] and not answers.refused
    kept = tables.whisper("gm", "scene list 1" if "scene " in note else "scenario notes").text
    assert f"If they open the tomb:\n!{command}\nThen wait." in kept


def test_a_note_ends_where_the_next_preparation_begins(tables):
    tables.whisper("gm", "!scene note Dust.\n!tension +1\n!scene foe Owlman\n!scene plan Roof")
    assert "Entering: Owlman" in (crypt := tables.whisper("gm", "scene list 1").text)
    assert crypt.endswith("Dust.\n!tension +1")
    assert "2. Roof" in tables.whisper("gm", "scene list").text


@pytest.mark.parametrize("command", [*LOUD, "scene next", "say Owlman Hoot", "as Ida check escape"])
@pytest.mark.parametrize(
    "preparation",
    [
        "!scene read Dust falls.",
        "scene plan Roof",
        "!handout new map North.",
        "!handout new letter Taken.",
        "!npc new Purser",
        "!clock new Dawn 6",
        "!threshold 6 Bells.",
        "!char offer Nell",
        "!table new signs A | B",
    ],
)
def test_no_other_preparation_lets_its_post_reach_a_player(tables, preparation, command):
    for post in (f"{preparation}\n!{command}", f"!{command}\n!{preparation.lstrip('!')}"):
        answers = tables.whisper("gm", post)
        assert set(answers.places) == {"gm"}
        assert "send it by itself" in answers.text
    assert set(tables.whisper("gm", command).places) != {"gm"}


def test_a_mistyped_preparation_keeps_its_post_from_the_table_too(tables):
    answers = tables.whisper("gm", "!scene nte If they open the tomb:\n!handout show letter")
    assert set(answers.places) == {"gm"}


def test_a_note_that_is_pasted_a_line_at_a_time_does_not_reach_the_table(tables):
    tables.whisper("gm", "!scene note If they open the tomb:")
    assert tables.whisper("gm", "!handout show letter").places == ["gm"]
    tables.wait(11)
    assert "vicar" in tables.whisper("gm", "!handout show letter").to("#lodge")


def test_an_x_card_and_house_rules_still_reach_the_table(tables):
    rules = tables.whisper("gm", "!rules set starting_sp 3\n!rules set task_target 12")
    assert "5→3" in rules.to("#lodge") and "15→12" in rules.to("#lodge")
    assert "X-card" in tables.whisper("gm", "!npc new Purser\n!x").to("#lodge")


@pytest.mark.parametrize("command", ["as Owlman check escape", "order roll Owlman"])
def test_a_hidden_name_is_not_told_in_passing(tables, command):
    answers = tables.whisper("gm", command)
    assert answers.places == ["gm"] and "!reveal Owlman name" in answers.text
    tables.whisper("gm", "reveal Owlman name")
    assert "Owlman" in tables.whisper("gm", command).to("#lodge")


@pytest.mark.parametrize("kind", ["monster", "npc"])
def test_a_known_characters_new_portrait_waits_until_it_is_revealed(tables, kind):
    man, wolf = png(1), png(2)
    tables.whisper("gm", f"{kind} new Caretaker")
    tables.whisper("gm", "char portrait Caretaker", file=_file(man))
    tables.say("gm", "!reveal Caretaker portrait")
    tables.whisper("gm", f"{kind} set Caretaker name=Wolf")
    assert "secret until" in tables.whisper("gm", "char portrait Wolf", file=_file(wolf)).text
    tables.say("gm", "!monster enter Caretaker")
    assert tables.say("ida", "!sheet Caretaker").pictures == {"#lodge": man}
    assert tables.whisper("gm", "sheet Wolf").pictures == {"gm": wolf}
    tables.whisper("gm", "reveal Wolf portrait")
    assert tables.say("ida", "!sheet Caretaker").pictures == {"#lodge": wolf}


def _file(content):
    return File("picture.png", content)


@pytest.fixture
def twins():
    tables = Tables()
    for room, player in (("#monday", "ida"), ("#friday", "bram")):
        tables.say("gm", "!campaign new Lodge dead-of-night", room)
        tables.say(player, "!char new Nell", room)
    return tables


@pytest.mark.parametrize("choice", ["1", "#monday", "monday", "Lodge in #monday"])
def test_two_campaigns_of_one_name_are_told_apart_by_their_rooms(twins, choice):
    question = twins.whisper("gm", "whisper Nell Run").text
    assert "1. Lodge in #monday, 2. Lodge in #friday" in question
    assert twins.whisper("gm", "Lodge").refused
    answers = twins.whisper("gm", choice)
    assert answers.places == ["gm", "ida"] and "[Lodge in #monday]" in answers.to("gm")


@pytest.mark.parametrize(("choice", "player"), [("1", "ida"), ("#friday", "bram")])
def test_campaign_use_refuses_a_name_that_fits_two(twins, choice, player):
    assert "2. Lodge in #friday (" in twins.whisper("gm", "campaign list").text
    refusal = twins.whisper("gm", "campaign use Lodge")
    assert refusal.refused and "1. Lodge in #monday" in refusal.text
    assert "#friday" not in twins.say("gm", "!campaign use Lodge", "#monday").text
    twins.whisper("gm", f"campaign use {choice}")
    assert twins.whisper("gm", "whisper Nell Run").places == sorted(["gm", player])


def test_a_whole_post_waits_for_the_choice_of_campaign(twins):
    twins.whisper("gm", "!handout new letter The vicar.\n!handout show letter\n!npc new Purser")
    answers = twins.whisper("gm", "2")
    assert set(answers.places) == {"gm"}
    assert "A new handout" in answers.text and "Purser waits" in answers.text


@pytest.mark.parametrize("note", ["!note", "note"])
def test_a_private_note_keeps_its_commands_until_the_next_note(tables, note):
    answers = tables.whisper("gm", f"{note} For the tomb\n!handout show letter\n!note Buy dice")
    assert set(answers.places) == {"gm"} and not answers.refused
    assert "For the tomb\n!handout show letter" in answers.text
    assert answers.text.count("notes:") == 2


def test_a_note_in_the_room_ends_at_a_command(tables):
    assert "2→3" in tables.say("gm", "!note The key is gone\n!tension +1").text


@pytest.mark.parametrize(
    "command", ["monster remove Owlman", "monster set Owlman name=Wolf", "scene drop 1"]
)
def test_a_note_changes_nothing_that_was_prepared_before(tables, command):
    tables.whisper("gm", f"!scene note When it is shot\n!{command}")
    assert f"When it is shot\n!{command}" in tables.whisper("gm", "scene list 1").text
    assert not tables.whisper("gm", "sheet Owlman").refused


def test_a_note_that_lost_its_prefix_is_not_read_aloud(tables):
    tables.whisper("gm", "!scene read Dust falls.\nScene plan and all.\nscene note The vicar.")
    opened = tables.say("gm", "!scene next")
    assert "Scene plan and all." in opened.to("#lodge")
    assert "vicar" in opened.to("gm") and "vicar" not in opened.to("#lodge")


def test_a_pasted_note_needs_no_colon_to_stay_off_the_table(tables):
    for line in ("!scene note Dust.", "When they open the tomb", "!handout show letter"):
        assert tables.whisper("gm", line).places == ["gm"]
    tables.wait(11)
    tables.whisper("gm", "!scene note More dust.")
    assert "vicar" in tables.whisper("gm", "!handout show letter").to("#lodge")


def test_every_line_that_was_passed_over_is_counted(tables):
    answers = tables.whisper("gm", "!npc new Purser\nTall.\nLimps.\nOwes money.")
    assert '"Tall." and more, 3 lines in all' in answers.text


@pytest.mark.parametrize(
    "line", ["sorry, !x", "((!x))", "OOC: !x", "**!x**", "please stop, !x.", "!\u0445", "(!x-card)"]
)
@pytest.mark.parametrize("private", [True, False])
def test_an_x_card_counts_however_it_is_pleaded(tables, line, private):
    answers = (tables.whisper if private else tables.say)("ida", line)
    assert "The game is paused" in answers.to("#lodge")


@pytest.mark.parametrize(
    "line", ["just type !x", "what is !x?", "try `!x`", 'say: "!x"', "sorry, !roll", "> ok, !x"]
)
def test_talk_about_the_x_card_stops_nothing(tables, line):
    assert not tables.say("ida", line).places


@pytest.fixture
def two():
    tables = Tables()
    for room, name in (("#monday", "Old Lodge"), ("#friday", "Ferry")):
        tables.say("gm", f'!campaign new "{name}" dead-of-night', room)
        tables.say("ida", "!char new Nell", room)
    return tables


def _stopped(answers):
    return [place for place in answers.places if place.startswith("#")]


@pytest.mark.parametrize(
    ("words", "rooms"),
    [
        ("Ferry", ["#friday"]),
        ("the old lodge one, please", ["#monday"]),
        ("in #monday", ["#monday"]),
        ("both", ["#friday", "#monday"]),
        ("All of them!", ["#friday", "#monday"]),
    ],
)
@pytest.mark.parametrize("asked", [True, False])
def test_a_private_x_card_stops_the_games_that_it_names(two, words, rooms, asked):
    if asked:
        assert "Nothing is stopped yet" in two.whisper("ida", "!x").text
    assert _stopped(two.whisper("ida", words if asked else f"!x {words}")) == rooms


@pytest.mark.parametrize(
    "between", ["the scary one", "not Ferry", "!x not Ferry", "7", "roll 2d6", "sheet", "help"]
)
def test_a_private_x_card_waits_until_it_is_answered(two, between):
    two.whisper("ida", "!x")
    assert not _stopped(two.whisper("ida", between))
    assert _stopped(two.whisper("ida", "2")) == ["#friday"]


def test_a_private_x_card_can_be_taken_back_before_it_is_answered(two):
    two.whisper("ida", "!x")
    assert two.whisper("ida", "never mind").text == "Nothing is stopped."
    assert not _stopped(two.whisper("ida", "2"))
