"""Tables and decks, as a ruleset uses them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightref import Decks, Plugin, RandomTable, Refusal, Table, read_table
from nightref._features.tables.formats.model import as_rows, row_for
from nightref.testing import play

D66 = [f"{tens}1-{tens}6 Row {tens}" for tens in range(1, 7)]


@pytest.mark.parametrize(
    ("rows", "die", "value", "text"),
    [
        (["3 rats", "A wolf", "Nothing"], "1d3", 1, "3 rats"),
        (["1d4", "1d6"], "1d2", 2, "1d6"),
        (["1-4 Fog", "5–6 Sleet"], "1d6", 5, "Sleet"),
        (["1. 3 rats", "2) b", "3: c", "4 - 2d6 bats"], "1d4", 4, "2d6 bats"),
        (["2-6 a", "7 b", "8 to 12 c"], "2d6", 7, "b"),
        (["01-90 a", "91-00 b"], "1d100", 100, "b"),
        (["01-99 a", "00 b"], "1d100", 100, "b"),
        (["00-49 a", "50-99 b"], "1d100-1", 0, "a"),
        (["d100", "00-49 a", "50-99 b"], "1d100-1", 50, "b"),
        (["1-8 a", "9-0 b"], "1d10", 10, "b"),
        (D66, "d66", 21, "Row 2"),
        (["d66", "1-30 a", "31-66 b"], "1d(66)", 30, "a"),
        (["2d6", "6- a", "7-9 b", "10+ c"], "2d6", 40, "c"),
        (["2d4", *"abcdefg"], "2d4", 2, "a"),
        (["d4", "-2 to -1 a", "0-4 b", "5 or more c"], "1d4", -1, "a"),
        (["5-6 b", "1-4 a"], "1d6", -3, "a"),
    ],
)
def test_a_table_keeps_its_die_and_can_be_written_back(rows, die, value, text):
    table = RandomTable(rows)
    assert (table.die, row_for(table, value).text) == (die, text)
    assert as_rows(RandomTable(as_rows(table))) == as_rows(table)
    assert RandomTable(as_rows(table)).die == die


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        (["1-3 a", "5-6 b"], "row 2: there is a gap: no row has 4 on 1d6"),
        (["1-4 a", "4-6 b"], "row 2: there is an overlap: 4 is in this row and in row 1"),
        (["d8", "1-6 a"], "no row has 7-8 on 1d8"),
        (["2-10 a", "11-20 b"], "no row has 1 on 1d20. If its die is 2d10"),
        (D66[:2] + D66[3:], "no row has 31-36 on d66"),
        (["1-4 a", "b"], 'row 2: "b" has no number'),
        (["4-1 a"], "row 1: 4-1 runs backwards"),
        (["d6", "a", "b"], "1d6 needs 6 rows"),
        (["6- a", "7+ b"], "name its die"),
        (["a", ""], "row 2: the row has no text"),
        ([], "no rows"),
    ],
)
def test_a_mistake_is_named(rows, problem):
    with pytest.raises(Refusal, match=problem):
        RandomTable(rows)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.text("0126d-+:. a", min_size=1, max_size=6), min_size=1, max_size=4))
def test_any_rows_are_refused_or_survive_being_written_back(rows):
    try:
        table = RandomTable(rows)
    except Refusal:
        return
    again = RandomTable(as_rows(table))
    assert again.die == table.die
    assert all(row_for(again, n)[:3] == row_for(table, n)[:3] for n in range(-3, 30))


def test_rules_read_rows_and_draw_cards():
    plugin = Plugin("wounds")

    @plugin.hook
    def random_tables(t: Table):
        return {"wounds": RandomTable(["10+ Dead", "7-9 [[1d4]] scars", "6- Winded"], "2d6")}

    @plugin.command
    def wound(t: Table, value: int | None = None):
        result = read_table(t, "wounds", value)
        t.say(f"row {result.row}: {result.text}", result.roll)

    @plugin.command
    def deal(t: Table, count: int):
        decks = Decks(t)
        decks.start("action")
        best = max(decks.draw("action", count))
        t.say(f"{best.name} is {best.rank}, {decks.left('action')} left")
        if best.rank == 15:
            decks.shuffle("action")

    script = """
        gm: !campaign new A horrors
        gm: !wound 30
        > row 0: Dead
        @dice 4 4 3
        gm: !wound
        > row 1: 3 scars 2d6 [4, 4] = 8
        @dice 52 1
        gm: !deal 2
        > Ace of Spades is 14, 52 left
        @dice 52
        gm: !deal 1
        > Red Joker is 15, 51 left
        @dice 1
        gm: !deal 1
        > 2 of Clubs is 2, 53 left
    """
    assert play(script, [plugin])
