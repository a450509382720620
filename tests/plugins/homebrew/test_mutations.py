"""A shipped file, changed at random or saved another way, loads and plays or is refused."""

import random
import re

import pytest

from nightref import Document
from nightref._base.errors import SetupError
from nightref_homebrew import homebrew
from tests.plugins.homebrew.rig import SHIPPED, play_examples, table_with
from tests.support.tables import Tables

VALUES = ("0", "-1", "999999", "true", '""', "[]", "{}", '"1d6!"', '"1 / stat"', '"roll"', '["a"]')
_TOKEN = re.compile(r'"[^"\n]*"|[a-z_]+|\d+')


def mutated(text, rng):
    rules, mark, examples = text.partition("[examples]")
    lines = rules.split("\n")
    place = rng.choice([n for n, line in enumerate(lines) if "=" in line and line[0] != "#"])
    line, other = lines[place], rng.choice([line for line in lines if "=" in line])
    words = re.findall(r"[a-z_]+", rules.partition("[")[2])
    token = rng.choice(list(rng.choice([_TOKEN, re.compile(r"\w+")]).finditer(line)))
    new = rng.choice([rng.choice(VALUES), rng.choice(words), str(rng.randrange(3))])
    lines[place] = rng.choice(
        ["", f"{line}\n{other}", *[line[: token.start()] + new + line[token.end() :]] * 3]
    )
    return "\n".join(lines) + mark + examples


def survives(text):
    """Whether it loaded. Its examples' commands may then be refused, but meet no bug."""
    try:
        document = Document(text, "game.toml")
        name = homebrew.build(document).name
    except SetupError as error:
        message = str(error)
    else:
        tables = Tables(plugins=[document])
        for transcript in homebrew.transcripts(document):
            tables.say("gm", "!campaign end")
            tables.say("gm", f"!campaign new T{len(transcript)} {name}")
            for who, private, line in re.findall(r"^(\w+)( \(private\))?: (.*)", transcript, re.M):
                if "!campaign" not in line:
                    tables.say(who, line, None if private else "#lodge")
        return True
    assert re.match(r"game\.toml, line \d+: |game\.toml: name", message), message
    return False


@pytest.mark.parametrize("game", SHIPPED)
@pytest.mark.thorough
@pytest.mark.slow
def test_a_changed_file_is_refused_with_its_line_or_plays_without_a_bug(game):
    text, rng = (homebrew.shipped / f"{game}.toml").read_text("utf-8"), random.Random(game)
    assert survives(text)
    assert sum(survives(mutated(text, rng)) for _ in range(8)) < 8


@pytest.mark.parametrize("game", SHIPPED)
@pytest.mark.thorough
@pytest.mark.slow
def test_its_commands_meet_no_bug_in_any_order_from_anyone_against_anyone(game):
    data, rng = Document.read(homebrew.shipped / f"{game}.toml").data, random.Random(game)
    sheet = data["example"].partition(" ")[2]
    cast = ("ida: !char new Ida " + sheet, "bram: !char new Bram", "gm: !npc new Wolf " + sheet)
    tables = table_with(game, *cast)
    tables.stage.services.die = rng.randint
    typed = re.findall(r"^\w+: !(?!campaign|char)(.*)", "".join(data["examples"].values()), re.M)
    obeyed = 0
    for _ in range(150):
        command = rng.choice(typed)
        if rng.random() < 0.3:
            command = f"{command.partition(' vs ')[0]} vs {rng.choice(['Wolf', 'Ida', '0'])}"
        who, start = rng.choice([("ida", "!"), ("bram", "!"), ("gm", "!"), ("gm", "!as Wolf ")])
        obeyed += not tables.say(who, start + command).refused
        if rng.random() < 0.1:
            tables.say("gm", rng.choice(["!undo", "!revive Ida", "!revive Wolf", "!void Ida"]))
    assert obeyed > 10


def as_typed_in_a_word_processor(text):
    rules, mark, examples = text.partition("[examples]")
    rules = re.sub(r'(?<!")"([^"\n]*)"(?!")', r"“\1”", rules)
    rules = re.sub(r"(?m)^(\w+) = ", lambda key: f"{key[1].upper()}\t=\u00a0", rules)
    rules = re.sub(r"\b(if|count|highest|lowest|uses|max)\(", lambda f: f"{f[1].title()} ( ", rules)
    return (rules + mark + examples).replace("\n", "\r\n").encode("utf-16")


@pytest.mark.parametrize("game", SHIPPED)
@pytest.mark.thorough
def test_a_game_plays_the_same_however_it_was_typed_and_saved(game):
    text = (homebrew.shipped / f"{game}.toml").read_text("utf-8")
    play_examples(Document(as_typed_in_a_word_processor(text), "game.toml"))
