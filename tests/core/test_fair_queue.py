"""Whose job the writer does next. Every time here is made up."""

import random

import pytest

from nightref._engine.posts import is_urgent
from nightref._features.all import FEATURES
from nightref._rules.catalog import Catalog
from nightref._runtime.shares import LONGEST_PENALTY_SECONDS, FairQueue, Ticket
from nightref.adapter import Account, Message


class Desk:
    def __init__(self):
        self.queue, self.now = FairQueue(), 1000.0

    def add(self, name, *lanes, cost=0.001, campaign=None, last=False):
        self.queue.add(Ticket((name, cost, campaign), None, self.now, lanes, last))

    def serve_one(self):
        ticket, _ = self.queue.peek()
        self.queue.take()
        self.queue.finish(ticket)
        name, cost, campaign = ticket.job
        self.queue.charge(ticket.lanes, campaign, self.now, self.now + cost)
        self.now += cost
        return name

    def serve(self):
        return [self.serve_one() for _ in range(len(self.queue))]

    def has_used(self, seconds, *lanes, campaign=None):
        self.add("earlier", *lanes, cost=seconds, campaign=campaign)
        self.serve()


@pytest.fixture
def desk():
    return Desk()


def test_cheap_jobs_are_done_as_they_came(desk):
    for n in range(30):
        desk.add(n, f"#{n % 3}", f"person {n % 4}", campaign=n % 3)
    assert desk.serve() == list(range(30))


def test_a_table_that_has_had_its_share_waits_behind_later_arrivals(desk):
    for n in range(3):
        desk.add(f"hog {n}", "#hog", "hog", cost=0.1)
    desk.add("roll", "#quiet", "ida")
    assert desk.serve() == ["hog 0", "roll", "hog 1", "hog 2"]


@pytest.mark.parametrize(
    "lanes", [("#hog", "friend"), ("#other", "hog"), ("hog",), ("#linked", "friend")]
)
def test_a_share_is_spent_for_the_room_the_person_and_the_campaign(desk, lanes):
    desk.has_used(0.001, "#linked", "friend", campaign=1)
    desk.has_used(0.1, "#hog", "hog", campaign=1)
    desk.add("again", *lanes)
    desk.add("roll", "#quiet", "ida")
    assert desk.serve() == ["roll", "again"]


def test_a_player_at_a_busy_table_is_not_held_back_at_another(desk):
    desk.has_used(0.001, "#hog", "ida", campaign=1)
    desk.has_used(0.1, "#hog", "hog", campaign=1)
    desk.add("first", "#other", "ida")
    desk.add("second", "#quiet", "bram")
    assert desk.serve() == ["first", "second"]


@pytest.mark.parametrize(("used", "earned_after"), [(0.1, 1), (500, LONGEST_PENALTY_SECONDS)])
def test_a_share_is_earned_again(desk, used, earned_after):
    desk.has_used(used, "#hog", "hog")
    desk.add("hog", "#hog", "hog")
    desk.now += earned_after
    desk.add("roll", "#quiet", "ida")
    assert desk.serve() == ["hog", "roll"]


def test_pruning_forgives_nobody(desk):
    desk.has_used(0.1, "#hog", "hog", campaign=1)
    desk.queue.prune(desk.now)
    desk.add("hog", "#hog", "friend")
    desk.add("roll", "#quiet", "ida")
    assert desk.serve() == ["roll", "hog"]


@pytest.mark.parametrize("seed", range(20))
def test_every_job_is_done_in_its_lanes_order_and_a_cursor_after_all_before_it(desk, seed):
    chance, lanes, cursors, done = random.Random(seed), {}, [], []
    for n in range(200):
        if is_cursor := chance.random() < 0.1:
            cursors.append(n)
        lanes[n] = [f"#{chance.randrange(5)}", f"person {chance.randrange(8)}"]
        lanes[n] = ["memory"] if is_cursor else lanes[n][chance.choice([0, 0, 0, 1, 2]) :]
        cost = chance.choice([0.001, 0.001, 0.15])
        desk.add(n, *lanes[n], cost=cost, campaign=chance.randrange(4), last=is_cursor)
        if chance.random() < 0.6:
            done.append(desk.serve_one())
    done += desk.serve()
    assert done != sorted(done) == list(range(200))
    for lane in {lane for own in lanes.values() for lane in own}:
        in_lane = [n for n in done if lane in lanes[n]]
        assert in_lane == sorted(in_lane)
    for cursor in cursors:
        assert set(done[: done.index(cursor)]) >= set(range(cursor))


@pytest.mark.parametrize(
    ("text", "room", "urgent"),
    [
        ("!x", "#a", True),
        (".X-card please", "#a", True),
        ("sorry, all\n! xcard", "#a", True),
        ("x", None, True),
        ("x marks the spot", "#a", False),
        ("!roll 2 x d6", "#a", False),
        ("!x\n!export", "#a", False),
        ("!x\n[[d6]]", "#a", False),
        ("!resume", "#a", False),
    ],
)
def test_only_an_x_card_passes_the_queue(text, room, urgent):
    assert is_urgent(Catalog(FEATURES), Message(Account("ida", "ida"), room, text)) == urgent
