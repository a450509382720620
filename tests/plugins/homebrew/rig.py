"""What the tests of rulesets as data share."""

from pathlib import Path

from nightref import Document
from nightref.adapter import File
from nightref.testing import play
from nightref_homebrew import homebrew
from tests.support.tables import Tables

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
SHIPPED = ("pbta", "blades", "fate", "d20", "percentile", "year-zero")


def play_examples(document):
    transcripts = list(homebrew.transcripts(document))
    assert transcripts
    for transcript in transcripts:
        play(transcript, [document])


def play_game(toml, transcript):
    """Play in a new campaign of the file, which needs no name."""
    document = Document(f'name = "game"\n{toml}', "game.toml")
    return play(f"gm: !campaign new Test game\n{transcript}", [document])


def load(tables, content, who="gm"):
    content = content.encode() if isinstance(content, str) else content
    return tables.say(who, "!rules load", file=File("game.toml", content))


def table_with(ruleset, *lines, plugins=()):
    tables = Tables(plugins=plugins)
    for line in (f"gm: !campaign new Test {ruleset}", *lines):
        answers = tables.say(*line.split(": ", 1))
        assert not answers.refused, answers.text
    return tables
