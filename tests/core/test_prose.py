"""A transcript takes one kind of quotation mark for another, so this compares them exactly."""

from pathlib import Path

from nightref.testing import play

PROSE = Path(__file__).parent.parent / "transcripts/typing/prose.txt"


def test_all_that_the_transcript_expects_is_heard_sign_for_sign():
    heard, lines = play(PROSE), PROSE.read_text("utf-8").split("\n")
    expected = {
        number: line.partition(" ")[2]
        for number, line in enumerate(lines, 1)
        if line.startswith(">") and line[1] not in "!?" and not line.isascii()
    }
    assert len(expected) > 10
    for number, words in expected.items():
        latest = max(message.line for message in heard if message.line < number)
        assert words in "\n".join(message.text for message in heard if message.line == latest)
