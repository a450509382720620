"""The machine's clock runs a year ahead, and comes back."""

import pytest

from nightref._engine.engine import Engine
from nightref._engine.runner import Runner
from nightref.adapter import plain_text
from tests.support.tables import Tables

DAY = 86_400


def sweep_at(tables, now):
    """Set the clock, with no time passing in between. Give what is then said."""
    tables.stage.now = now
    run = Runner(tables.stage.services, now)
    with tables.store.database.transaction():
        tables.stage.engine.fire_timers(run, lambda: True)
        tables.store.mail.remove(run.outcome.letters)
    assert not run.outcome.bugs
    return "\n".join(plain_text(letter.parcel.spans) for letter in run.outcome.letters)


def plans(tables):
    return tables.say("gm", "!night").text, tables.say("gm", "!remind list").text


@pytest.fixture
def tables():
    tables = Tables()
    tables.say("gm", "!campaign new Lodge horrors")
    tables.say("gm", "!night every other tuesday 19:30")
    tables.say("gm", "!remind every monday 9:00 prepare")
    tables.say("gm", "!remind every 5h stir")
    tables.say("gm", "!remind every friday 9:00 starting 2029-03-02 much later")
    return tables


@pytest.mark.parametrize("restarted", [False, True])
def test_repeats_go_on_from_the_true_date(tables, restarted):
    now, before = tables.stage.now, plans(tables)
    assert "It is game night" in sweep_at(tables, now + 365 * DAY)
    assert plans(tables) != before
    if restarted:
        tables.stage.engine = Engine(tables.stage.services)
    assert "My clock has gone back" in sweep_at(tables, now + 60)
    assert plans(tables) == before
    assert sweep_at(tables, now + 120) == ""
    assert "stir" in sweep_at(tables, now + 5 * 3600)


def test_a_command_that_comes_before_the_sweep_sees_the_true_date(tables):
    now, (night, _) = tables.stage.now, plans(tables)
    sweep_at(tables, now + 365 * DAY)
    tables.stage.now = now + 60
    assert tables.say("gm", "!night").to("#lodge") == night


def test_a_clock_from_before_the_campaign_moves_nothing(tables):
    now = tables.stage.now + 3 * DAY
    sweep_at(tables, now)
    before = plans(tables)
    assert sweep_at(tables, 1000) == ""
    assert sweep_at(tables, now) == ""
    assert plans(tables) == before
