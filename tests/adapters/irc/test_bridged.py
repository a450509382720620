"""Whose words a bridge's line holds. tests/peers has the real bridge."""

import pytest

from nightref_irc._bridged import unwrap

KNOWN = {"gm", "Ida", "Ida Holt"}


@pytest.mark.parametrize(
    ("line", "action", "heard"),
    [
        ("Ida Holt runs", True, ("", "Ida Holt", "runs")),
        ("Ida runs away", True, ("", "Ida", "runs away")),
        ("B\u200bram runs", True, ("", "Bram", "runs")),
        ("<Bram> Ida Holt: !check", False, ("", "Bram", "!check")),
        ("<Bram> Hint: !check rolls", False, ("", "Bram", "Hint: !check rolls")),
        ("<Bram> gm: is it dark?", False, ("", "Bram", "gm: is it dark?")),
        ("Ida runs", False, None),
    ],
)
def test_a_line_is_read_if_it_names_its_sender(line, action, heard):
    assert unwrap(line, KNOWN.__contains__, action=action) == heard
