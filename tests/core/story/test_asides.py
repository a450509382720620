"""What counts as said in character."""

import pytest

from nightref._parsing.asides import in_character


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("I run (fast).", "I run (fast)."),
        ("I run. ((brb)) I hide.", "I run. I hide."),
        ("I run. ((back\n\nsoon))\nI hide.", "I run.\nI hide."),
        ("I run. ((never closed\nand on", "I run."),
        ("((brb (phone))) I run.", "I run."),
        ("((see (this (one)) too)) I run.", "I run."),
        ("((sad :( )) I run. ((glad :) )) I hide.", "I run. I hide."),
        ("走る（（すぐ戻る））", "走る"),
        ("// thinking ((\nI run.", "I run."),
        ("I run.\n  ooc: dinner\n(OOC: really)", "I run."),
        ("See https://example.org", "See https://example.org"),
        ("I hit for [[((1d6+1)*2)]] points.", "I hit for [[((1d6+1)*2)]] points."),
        ("I hold it :(( and shout.\nMore.", "I hold it :(( and shout.\nMore."),
        ("No :'((( Yes :)) ((brb))", "No :'((( Yes :))"),
        ("Жаль(( Иду.", "Жаль(( Иду."),
        ("I say:(( brb )) run.", "I say: run."),
        ("I say:((brb", "I say:"),
        ("((brb)).", ""),
        ("...", "..."),
    ],
)
def test_asides_are_left_out(typed, kept):
    assert in_character(typed) == kept
