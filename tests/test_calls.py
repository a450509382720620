"""The budget of function calls. Unlike a time, a count is the same on a busy machine."""

import pstats
import subprocess
import sys

import pytest

PLAYERS = ("ida", "bram", "cy", "dee", "eli", "fay")


def calls_in(command, times, folder):
    """Through `nightref play`, at a table of six in Dead of Night."""
    lines = ["gm: !campaign new Lodge dead-of-night"]
    lines += [f"{player}: !char new {player.title()}" for player in PLAYERS]
    lines += [f"{PLAYERS[turn % len(PLAYERS)]}: {command}" for turn in range(times)]
    profile = folder / f"{times}.profile"
    played = subprocess.run(
        [sys.executable, "-m", "cProfile", "-o", profile, "-m", "nightref", "play"],
        input="\n".join(lines),
        capture_output=True,
        text=True,
        check=True,
    )
    assert played.stdout.count("2d10 [") == times
    return pstats.Stats(str(profile)).total_calls


@pytest.mark.thorough
@pytest.mark.parametrize(("command", "budget"), [("!roll 2d10+5", 400), ("!check escape", 800)])
def test_a_command_keeps_within_its_budget_of_calls(command, budget, tmp_path):
    """Never raise a budget to let a feature in: have the feature follow an event instead."""
    # The shorter run takes out the start, and the commands before the undo history is full.
    each = (calls_in(command, 2300, tmp_path) - calls_in(command, 300, tmp_path)) / 2000
    assert each <= budget
