"""Help is short, says what to do now, and gives lines that can be typed as they stand."""

import re

import pytest

from nightref import Plugin
from nightref._features.all import FEATURES
from nightref._features.help import LESSONS
from nightref._rules.catalog import Catalog
from nightref.adapter import Span
from nightref_irc._text import render
from tests.support.tables import Tables

GAMES = Catalog(FEATURES).names()

# What must have happened for a line of a lesson to make sense: who says what.
FIRST = {
    "!revive": [("gm", "!sp Ida -20")],
    "!tension spend": [("gm", "!tension 4"), ("ida", "!check escape")],
    "!rest": [("gm", "!scene start")],
}


def spans_of(answers):
    return [span for letter in answers.letters for span in letter.parcel.spans]


def lines_to_copy(answers):
    """Each that ends a line. A list of commands is not one."""
    spans = spans_of(answers)
    return [
        span.text
        for span, following in zip(spans, [*spans[1:], Span("\n")], strict=True)
        if span.style == "code" and following.text[0] == "\n" and " !" not in span.text
    ]


def irc_lines(answers):
    spans = [s._replace(style="seam") if s.style == "break" else s for s in spans_of(answers)]
    return render(spans, 400, formatting=True)


def follow(tables, who, topic):
    # Middling faces, so that nobody falls in the course of a lesson.
    tables.stage.services.die = lambda low, high: (low + high) // 2
    lines = lines_to_copy(tables.say(who, f"!help {topic}"))
    assert len(lines) >= 3
    for line in lines:
        for start, steps in FIRST.items():
            for speaker, text in steps if line.startswith(start) else ():
                tables.say(speaker, text)
        answers = tables.say(who, line)
        assert answers.letters and not answers.refused, (line, answers.text)
        tables.wait(10)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.thorough
def test_a_player_and_a_gm_can_type_each_line_of_their_lessons(game):
    tables = Tables()
    tables.say("gm", f"!campaign new Lodge {game}")
    follow(tables, "ida", "play")
    follow(tables, "gm", "gm")


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.thorough
def test_each_line_of_the_lesson_on_preparing_can_be_typed(game):
    follow(Tables().lodge(game), "gm", "prepare")


def test_each_line_of_the_first_lesson_can_be_typed_with_no_campaign():
    follow(Tables(), "gm", "start")


@pytest.mark.parametrize("topic", ["time", "dice", "safety"])
def test_each_line_of_the_other_lessons_can_be_typed(topic):
    follow(Tables().lodge(), "gm", topic)


@pytest.mark.thorough
@pytest.mark.parametrize("game", ["dead-of-night", "horrors", "blades"])
def test_every_commands_example_is_one_that_its_grammar_reads(game):
    tables = Tables()
    tables.say("gm", f"!campaign new Lodge {game}")
    tables.say("gm", lines_to_copy(tables.say("gm", "!char new"))[0])
    tables.say("bram", "!char new Bram")
    for line in lines_to_copy(tables.say("gm", "!help prepare")):
        tables.say("gm", line)
    menu = tables.stage.services.menu_for(tables.campaign())
    # The first lesson's test types that one, which would replace this campaign.
    commands = [command for command in menu if command.name != "scenario start"]
    # These take away what the others' examples name.
    last = ("remove", "retire", "give", "x", "pause", "end", "undo", "delete", "new")
    for command in sorted(commands, key=lambda c: c.name.split()[-1] in last):
        tables.wait(10)
        helped = tables.say("gm", f"!help !{command.name}")
        assert not re.search(r"_AND_|_OR_|ANYTHING|\{(check|foe|sheet|stat)", helped.text)
        if command.example and command.name.split()[-1] not in last:
            example = helped.text.partition("Example: ")[2].partition("\n")[0]
            answers = tables.say("gm", example)
            assert answers.letters, example
            assert not (answers.refused and "Example:" in answers.text), (example, answers.text)


def test_bare_help_begins_with_what_this_person_can_do_now():
    tables = Tables()

    def now(who):
        return tables.say(who, "!help").text.partition("Topics:")[0]

    assert "!roll 2d10+5" in now("gm")
    tables.say("gm", lines_to_copy(tables.say("gm", "!help"))[1])
    assert "!scene start" in now("gm")
    assert "no character" in now("ida")
    tables.say("ida", lines_to_copy(tables.say("ida", "!help"))[0])
    assert "You play Ida" in now("ida")
    assert "!call all escape risk" in now("gm")
    tables.say("gm", "!call Ida escape")
    assert now("ida").startswith("The GM has called for Escape. Roll it with !check")
    tables.say("ida", "!claim cliche")
    assert "!approve" in now("gm")
    tables.say("gm", "!sp Ida -9")
    assert "Ida is out" in now("ida")
    assert "!char new Mara" in now("ida")
    tables.say("ida", "!x")
    assert "!resume" in now("ida")


def test_help_stays_within_a_page_however_many_commands_there_are():
    plugin = Plugin("many")
    for topic in ("play", "gm", "story"):
        for letters in (a + b for a in "abcdefgh" for b in "abcdefgh"):
            plugin.command(name=topic + letters, topic=topic)(lambda t: None)
    tables = Tables(plugins=[plugin]).lodge()
    assert len(irc_lines(tables.say("gm", "!help"))) <= 4
    for topic in LESSONS.keys() - {"admin"}:
        assert len(irc_lines(tables.say("gm", f"!help {topic}"))) <= 5, topic


def test_a_topic_with_no_commands_for_the_asker_is_not_listed():
    tables = Tables()
    assert "admin" not in tables.say("ida", "!help").text
    assert "dice (" in tables.say("ida", "!help").text


def test_a_plugins_command_has_a_topic_and_keeps_its_name_for_help():
    plugin = Plugin("bells")

    @plugin.command
    def time(t):
        """Tell the hour."""

    @plugin.command(gm=True)
    def toll(t):
        """Ring a bell."""

    tables = Tables(plugins=[plugin])
    assert "Tell the hour: !time" in tables.say("ida", "!help play").text
    assert "Ring a bell: !toll" in tables.say("ida", "!help gm").text
    assert tables.say("ida", "!help time").text == "!time: Tell the hour."
    with pytest.raises(ValueError, match="No help topic is named bells"):
        plugin.command(topic="bells")


def test_examples_are_for_this_game_this_party_and_this_person():
    tables = Tables()
    tables.say("gm", "!campaign new Lodge horrors")
    tables.say("ann", '!char new "Ann Lee"')
    assert "Example: !call all reaction shooting vs 2" in tables.say("gm", "!help call").text
    assert "WHO" not in tables.say("gm", "!help call").text
    assert tables.say("gm", "!help ammo").text.endswith('!ammo "Ann Lee" +1')
    assert tables.say("ann", "!help ammo").text.endswith("Example: !ammo")


@pytest.mark.parametrize(
    ("asked", "same_as"),
    [
        ("characters", "char"),
        ("reminders", "remind"),
        ("how do I roll?", "roll"),
        ("dice please", "dice"),
        ("foes", "prepare"),
        ("me", ""),
    ],
)
def test_help_is_found_by_ordinary_words(asked, same_as):
    tables = Tables().lodge()
    assert tables.say("ida", f"!help {asked}").text == tables.say("ida", f"!help {same_as}").text


def test_every_command_can_be_listed_within_a_page():
    tables = Tables().lodge()
    answers = tables.say("ida", "!help all")
    menu = tables.stage.services.menu_for(tables.campaign())
    heads = {f"!{command.name.split()[0]}" for command in menu if command.topic != "admin"}
    assert heads <= set(answers.text.split())
    assert len(irc_lines(answers)) <= 4


def test_a_gm_learns_to_make_a_foe_and_to_wound_in_a_game_with_no_word_for_one():
    lines = lines_to_copy(Tables().lodge("d20").say("gm", "!help gm"))
    assert {"!npc", "!hp"} <= {line.split()[0] for line in lines}
