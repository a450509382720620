"""The game's known values, by `!odds` and by counting every outcome of the real check."""

from itertools import product

import pytest

from tests.support.tables import Tables

THREE_DICE_BEAT = {
    0: (57.8, 15.6, 1.6, 0.0),
    1: (70.4, 48.1, 20.4, 8.8),
    2: (87.5, 59.4, 28.9, 9.6),
    3: (93.6, 69.6, 34.8, 10.3),
}


def table_with(sheet):
    tables = Tables().lodge("horrors")
    assert not tables.say("ida", f"!char set {sheet}").refused
    return tables


@pytest.mark.parametrize(("rank", "known"), THREE_DICE_BEAT.items())
def test_the_odds_of_three_dice_are_the_known_ones(rank, known):
    tables = table_with(f"vigor=3 running={rank}")
    for target, chance in enumerate(known):
        assert f" {chance}%" in tables.say("ida", f"!odds check vigor running vs {target}").text


@pytest.mark.parametrize(
    ("rank", "sides", "mean"),
    [(0, 4, 0.25), (1, 6, 0.5), (2, 8, 0.625), (3, 10, 0.7), (4, 10, 1.7)],
)
def test_the_mean_of_one_die_is_the_known_one(rank, sides, mean):
    tables = table_with(f"vigor=1 running={rank}")
    answers = [
        tables.say("ida", "!check vigor running", dice=[n]).text for n in range(1, sides + 1)
    ]
    assert sum(int(answer.partition("= ")[2].split()[0]) for answer in answers) / sides == mean


@pytest.mark.parametrize("ties", ["fail", "succeed"])
@pytest.mark.thorough
def test_opposed_odds_equal_a_count_of_all_outcomes(ties):
    tables = table_with("running=1")
    tables.say("gm", f"!rules set ties {ties}")
    outcomes = list(product(range(1, 7), range(1, 7), range(1, 5), range(1, 5)))
    check = "check vigor running vs Bram"
    won = sum("succeeds" in tables.say("ida", f"!{check}", dice=dice).text for dice in outcomes)
    assert f"{100 * won / len(outcomes):.1f}%" in tables.say("ida", f"!odds {check}").text
