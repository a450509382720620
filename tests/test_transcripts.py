"""Every transcript, and every example conversation in the manual, plays as written."""

import re
from pathlib import Path

import pytest

from nightref.testing import play

ROOT = Path(__file__).parent.parent
FILES = [*sorted((ROOT / "tests/transcripts").rglob("*.txt")), ROOT / "config/example-game.txt"]
EXAMPLES = [
    pytest.param(text, id=f"{page.name}-{number}")
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    for number, text in enumerate(
        re.findall(r"^```transcript\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    )
]


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_transcript_plays(path):
    assert play(path)


@pytest.mark.parametrize("text", EXAMPLES)
def test_an_example_in_the_manual_plays(text):
    assert re.search("^>", text, re.MULTILINE), "an example must show an answer"
    assert play(text)
