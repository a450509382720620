"""What one table may take from the others: the budget, its timers, and the rate limit."""

from datetime import timedelta

import pytest

from nightref import Model, Ruleset, Table
from nightref._base.errors import Refusal
from nightref._campaign.campaign import REST_SECONDS
from nightref._cli.doctor import playing
from nightref._cli.trial import Trial
from nightref._engine import runner
from nightref._engine.guards import BACKLOG_MINUTES, RateLimit
from nightref._features.all import FEATURES
from nightref._game import budget
from nightref._rules.catalog import Catalog
from tests.support.tables import Tables

NOW = 1_800_000_000.0


class Processor:
    seconds = 0.0


class Toil(Model):
    done: int = 0
    ms: int = 0


toil = Ruleset("toil", Toil)


@toil.command
def work(t: Table[Toil, Model], ms: int, steps: int = 100) -> None:
    """Take so long over so many steps."""
    t.state.done += 1
    Processor.seconds += ms / 1000
    for _ in range(steps):
        t.say(".")
    t.say(f"Done {t.state.done}.")


@toil.command
def shift(t: Table[Toil, Model], ms: int) -> None:
    """Work so long every minute."""
    t.state.ms = ms
    t.after(timedelta(minutes=1), bell)


@toil.timer
def bell(t: Table[Toil, Model]) -> None:
    work(t, t.state.ms, 100 if t.state.ms < 1000 else 0)
    t.after(timedelta(minutes=1), bell)


@pytest.fixture
def tables(monkeypatch):
    monkeypatch.setattr(budget, "thread_time", lambda: Processor.seconds)
    monkeypatch.setattr(runner, "perf_counter", lambda: Processor.seconds)
    tables = Tables(plugins=[toil]).lodge("toil")
    tables.say("gm", "!work 0")
    tables.say("gm", "!undo")
    return tables


def test_a_command_over_the_budget_is_refused_and_changes_nothing(tables):
    answers = tables.say("ida", "!work 160")
    assert answers.refused
    assert answers.text.startswith("That takes over 0.15 seconds of work")
    assert "Done 1." in tables.say("ida", "!work 140").text


def test_a_slow_machine_cannot_have_an_ordinary_command_refused(tables):
    assert "Done 1." in tables.say("ida", "!work 5000 10").text


def test_a_post_stops_before_it_would_overrun_but_its_x_card_counts(tables):
    said = tables.say("ida", "!work 60 0\n" * 5 + "!x").text.split("\n")
    assert said[:2] == ["Done 1.", "Done 2."]
    assert said[2].startswith("I stopped before command 3 of that post")
    assert said[3].startswith("X-card. The game is paused")


def test_timers_that_keep_overrunning_are_stopped_until_a_gm_resumes(tables):
    for text in ("!shift 160", "!remind every 5m stretch", "!remind in 10m pizza"):
        tables.say("gm", text)
    answers = tables.wait(60)
    assert answers.places == ["gm"]
    assert "so I have stopped them" in answers.text
    later = tables.wait(3600).text
    assert "pizza" in later
    assert not any(word in later for word in ("stretch", "Done", "stopped"))
    tables.say("gm", "!shift 1")
    assert tables.say("ida", "!resume").refused
    assert tables.say("gm", "!resume").text == "The timers run again."
    again = tables.wait(60).to("#lodge")
    assert "Done 1." in again
    assert "stretch" in again


def test_timers_that_add_up_to_over_a_share_are_stopped_and_no_other_tables(tables):
    tables.say("eve", "!campaign new Barn toil", "#barn")
    tables.say("eve", "!shift 100", "#barn")
    tables.say("gm", "!shift 3000")
    answers = tables.wait(3600)
    assert answers.to("gm").count("stopped them") == 1
    assert answers.to("#lodge").count("Done") < 6
    assert answers.to("#barn").count("Done") == 60
    assert not answers.to("eve")


def test_one_stall_of_the_machine_stops_no_timers(tables):
    tables.say("gm", "!shift 60000")
    assert tables.wait(60).places == ["#lodge"]


@pytest.mark.parametrize(
    ("ms", "waited", "finding"),
    [(160, 60, "are stopped"), (160, 0, "will be stopped"), (1600, 0, "will be stopped")],
)
def test_the_doctor_reports_timers_that_overrun(tables, ms, waited, finding):
    tables.say("gm", f"!shift {ms}")
    tables.wait(waited)
    with pytest.raises(Refusal, match=f"Its timers {finding}, .* say !resume"):
        try_campaign(tables)


def test_the_doctor_passes_timers_that_fit(tables):
    tables.say("gm", "!shift 100")
    before = Processor.seconds
    try_campaign(tables)
    assert Processor.seconds - before == pytest.approx(10 * 0.1)


def try_campaign(tables):
    trial, campaigns = Trial(tables.store, Catalog(FEATURES, extra=[toil])), tables.store.campaigns
    due = campaigns.next_due()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("time.time", lambda: tables.stage.now)
        playing.play(trial, campaigns.heading(1), due and due[1])


@pytest.mark.parametrize(("room", "place"), [("#lodge", "#lodge"), (None, "ida")])
def test_a_repeating_reminder_rests_while_its_place_is_stuck_and_wakes_after(tables, room, place):
    stuck = {place}
    tables.stage.services.is_stuck = lambda _, room, account: (room or account) in stuck
    tables.say("ida", "!remind every 1m boo", room)
    tables.say("ida", "!remind in 5m pizza", room)
    stored = tables.campaign().parts.document()
    assert tables.wait(240).letters == []
    assert tables.campaign().parts.document() == stored
    (letter,) = tables.wait(3600).letters
    assert "pizza" in "".join(span.text for span in letter.parcel.spans)
    stuck.clear()
    assert tables.wait(REST_SECONDS).to(place).count("boo") in (1, 2)
    assert tables.wait(180).to(place).count("boo") == 3


def test_a_games_timer_rests_only_while_all_of_its_rooms_are_stuck(tables):
    stuck = {"#lodge", "#annex"}
    tables.stage.services.is_stuck = lambda _, room, account: room in stuck
    code = tables.say("gm", "!link").code
    tables.say("gm", f"!link {code}", "#annex")
    tables.say("gm", "!shift 0")
    assert tables.wait(600).letters == []
    stuck.remove("#annex")
    answers = tables.wait(REST_SECONDS)
    assert answers.places == ["#annex"]
    assert "Done 1." in answers.text


def test_a_parcel_names_who_caused_it(tables):
    def cause(answers):
        (only,) = {letter.parcel.cause for letter in answers.letters}
        assert only
        return only

    ida, gm = cause(tables.say("ida", "!roll d6")), cause(tables.say("gm", "!shift 0\n!status"))
    assert ida != gm
    assert cause(tables.say("ida", "!roll d6", "#elsewhere")) == ida
    assert cause(tables.say("ida", "!roll d0")) == ida
    assert cause(tables.say("ida", "!log")) == ida
    tables.say("ida", "!remind in 90s boo")
    assert cause(tables.wait(60)) == gm
    assert cause(tables.wait(30)) == ida


def admitted(limit, times, now=NOW):
    return sum(limit.admits("ida", now, sent) for sent in times)


def test_a_backlog_is_counted_at_the_pace_that_it_was_sent():
    limit = RateLimit(5)
    assert admitted(limit, [NOW - 3600 + 20 * n for n in range(30)]) == 30
    assert admitted(limit, [NOW - 600] * 30) == 5
    assert admitted(limit, [NOW] * 30) == 5


@pytest.mark.parametrize("step", [61, 0.01, float("inf"), float("nan")])
def test_a_time_that_is_ahead_counts_as_now(step):
    assert admitted(RateLimit(5), [NOW + step * n for n in range(1, 100)]) == 5


@pytest.mark.parametrize("step", [lambda n: n, lambda n: -n, lambda n: n % 2])
def test_forged_early_times_are_believed_for_only_so_many_in_a_day(step):
    limit, most = RateLimit(5), 5 * BACKLOG_MINUTES + 5
    forged = [NOW - 100_000 + 61 * step(n) for n in range(500)]
    assert admitted(limit, forged) == most
    limit.prune(NOW + 3600)
    assert admitted(limit, forged, NOW + 3600) == 5
    assert admitted(limit, [time - 50_000 for time in forged], NOW + 86_400) == most
