"""What the writer remembers of the store is never out of date."""

import random

import pytest

from nightref import Plugin, Refusal, Table
from tests.support.random_games import lines, move
from tests.support.tables import Tables

CHANGES = lines("""
    forget me | gm add ida | gm remove ida | gm take | campaign end | campaign resume Lodge
    campaign new Dust dead-of-night | campaign delete Dust confirm | rules set prefix ! | undo
    timezone Europe/Paris | remind in 1m tea | char new Cleo | char give Ida bram | link | fail
""")

failing = Plugin("failing")


@failing.command
def fail(t: Table) -> None:
    """Take a seat at the table, and then be refused."""
    raise Refusal(f"Not {t.player}.")


def assert_current(store):
    subjects = {type(subject).__name__: subject for subject in vars(store).values()}
    known = store.database.known
    remembered = [(read, *item) for read in known for item in known[read].items()]
    for read, arguments, result in remembered:
        subject = subjects[read.__qualname__.partition(".")[0]]
        assert read(subject, *arguments) == result, read.__qualname__
    return len(remembered)


def test_after_any_command_it_is_what_the_store_says():
    rng, tables, compared = random.Random(1), Tables(plugins=[failing]).lodge(), 0
    for step in range(600):
        who, text = move(rng, "dead-of-night")
        if rng.random() < 0.3:
            who, text = rng.choice([who, "gm", f"new{step}"]), rng.choice(CHANGES)
        tables.say(who, f"!{text}", rng.choice(["#lodge"] * 5 + [None]), moderator=True)
        compared += assert_current(tables.store)
    assert compared > 500


def test_a_failed_transaction_leaves_nothing_behind():
    tables = Tables().lodge()
    store = tables.store
    with pytest.raises(ZeroDivisionError), store.database.transaction():
        store.campaigns.set_rules(1, "horrors", None)
        assert store.campaigns.heading(1).ruleset == "horrors"
        raise ZeroDivisionError
    with store.database.transaction():
        assert store.campaigns.heading(1).ruleset == "dead-of-night"
