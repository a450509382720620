"""The transcript runner fails when it should."""

import pytest

from nightref.testing import TranscriptError, play

ROLL = "@dice 6 6\nida: !roll 2d6\n"


@pytest.mark.parametrize(
    "script",
    [
        ROLL + "> = 1",
        ROLL + "> 2 vs",
        ROLL + ">! = 12",
        ROLL + ">ida: = 12",
        ROLL + ">?",
        ROLL + ">-",
        "ida: !odds 4d6k3>=15\n> 3.1%",
        "ida: !roll 2q",
        "ida: !roll 2q\n> q\nida: hello",
        "ida: !roll 2q\n>? zero",
        "ida (private): !roll d6\n> =",
        "ida (private): !roll d6\n>!ida: =",
        ">-",
        "@dice 1",
    ],
)
def test_a_miss_is_an_error(script):
    with pytest.raises(TranscriptError, match=r"line \d"):
        play(script)


def test_matching_ignores_case_and_spacing():
    (heard,) = play(ROLL + ">   IDA:  2D6\n> =    12\n>! = 1")
    assert (heard.line, heard.to, heard.refused) == (2, "table", False)
