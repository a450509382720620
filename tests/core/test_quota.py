"""What one person can add to the store, what they are told past that, and what frees it."""

from itertools import count

import pytest

from nightref._campaign.quota import MEGABYTES_PER_PERSON, TIMERS
from nightref._features.archive import copying as archive
from nightref._runtime.config import BotSettings
from nightref.adapter import File
from tests.support.exports import import_into
from tests.support.hogs import busy_posts
from tests.support.pictures import png
from tests.support.stories import kept, view
from tests.support.tables import Tables

MB = 2**20
FULL = "I keep 1 MB for each person"
LONG = "語" * 1900


@pytest.fixture
def tables():
    tables = Tables().lodge()
    tables.say("gm", "!story on")
    tables.stage.services.quota.megabytes = 1
    return tables


def used(tables, who):
    person = tables.store.people.person_with(tables.irc, who)
    return sum(tables.store.tallies.of_person(person).values())


def picture(n, size=300_000):
    return File("a.png", png(n, size=size))


def until_full(step):
    for n in range(3000):
        if FULL in (answer := step(n).text):
            return answer
    raise AssertionError("The quota was never reached")


def fill(tables, who):
    """So that not even a short post fits."""
    for text in (LONG * 10, LONG, "x" * 100, "x"):
        tables.wait(61)
        until_full(lambda n, text=text: tables.say(who, text))


def _edit(tables, n):
    tables.say("ida", "Hm", id=f"{n}")
    return tables.say("ida", LONG * 10, id=f"e{n}", edits=f"{n}")


WAYS = {
    "posts": lambda t, n: t.say("ida", LONG * 10),
    "edits": _edit,
    "posted pictures": lambda t, n: t.say("ida", "Look", file=picture(n)),
    "portraits": lambda t, n: t.say("ida", "!char portrait", file=picture(n)),
    "notes": lambda t, n: t.whisper("ida", f"note {LONG}"),
    "whispers": lambda t, n: t.whisper("ida", f"whisper gm {LONG}"),
    "rolls": lambda t, n: t.say("ida", f"!roll 1000d1000 {LONG[:100]}"),
    "campaigns": lambda t, n: t.say("ida", f"!campaign new A{n} pbta", f"#{n}"),
}


@pytest.mark.slow
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.thorough
def test_every_way_to_grow_the_store_ends_in_a_refusal(tables, way):
    def size():
        tables.store.database.run("DELETE FROM outbox")
        raw = tables.store.database.connection.raw
        raw.execute("VACUUM")
        return len(raw.serialize())

    before = size()
    answer = until_full(lambda n: WAYS[way](tables, n))
    assert "!campaign delete" in answer
    assert 0.8 * MB < used(tables, "ida") <= 1.1 * MB
    assert size() - before < 3 * MB
    assert used(tables, "gm") < 20_000


def test_there_is_one_by_default():
    assert BotSettings().limits.megabytes_per_person == MEGABYTES_PER_PERSON >= 100


def test_the_game_and_its_safety_go_on_when_a_player_is_full(tables):
    fill(tables, "ida")
    assert FULL in tables.say("ida", "!note One more").text
    for who, text in (
        *(("ida", text) for text in ("!check escape", "!status", "!line spiders", "!export")),
        *(("gm", text) for text in ("!scene start The cellar", "!note On we go")),
        ("bram", "!note Me too"),
    ):
        assert not tables.say(who, text).refused, text
    until_full(lambda n: tables.say("ida", "!roll 1000d1000"))
    until_full(lambda n: tables.say("ida", "!roll d6"))
    assert "The game is paused" in tables.say("ida", "!x").text
    assert "goes on" in tables.say("gm", "!resume").text
    assert "The game is paused" in tables.whisper("ida", "x").to("#lodge")
    assert "forgotten" in tables.say("ida", "!forget me").text


def test_erasing_posts_frees_their_room(tables):
    assert "!story me off" in until_full(lambda n: tables.say("ida", LONG * 10))
    fill(tables, "ida")
    for text in ("!story me off", "!story me on", f"!note {LONG}", "I am back."):
        assert not tables.say("ida", text).refused
    assert kept(tables) == ["I am back."]


def test_redacting_a_post_and_removing_a_private_note_free_their_room(tables):
    tables.say("ida", LONG * 10, id="1")
    tables.whisper("ida", f"note {LONG}")
    fill(tables, "ida")
    for free in (
        lambda: tables.whisper("ida", "note remove 1"),
        lambda: tables.say("ida", "", retracts="1"),
    ):
        assert tables.say("ida", f"!note {LONG[:1500]}").refused
        free()
        assert not tables.say("ida", f"!note {LONG[:1500]}").refused


def test_a_full_gm_can_free_pictures_and_campaigns(tables):
    tables.say("gm", "!campaign new Woods horrors", "#woods")
    tables.say("gm", "!handout new old", "#woods", file=picture(8))
    tables.say("gm", "!handout new map", file=picture(9))
    fill(tables, "gm")
    assert "!pictures clear" in tables.say("gm", "!handout new more", file=picture(1)).text
    for text in ("!x", "!resume", "!handout remove map", "!pictures clear confirm"):
        assert not tables.say("gm", text).refused, text
    assert not tables.say("gm", "!handout new more", file=picture(1, 290_000)).refused
    assert tables.say("gm", "!handout new most", file=picture(2, 290_000)).refused
    assert not tables.say("gm", "!campaign delete Woods confirm", "#woods").refused
    assert not tables.say("gm", "!handout new most", file=picture(2, 290_000)).refused


def test_a_scenarios_pictures_count_for_whoever_starts_it(tables):
    tables.say("gm", "!handout new map", file=picture(1))
    tables.say("gm", "!gm add ida")
    assert not tables.say("ida", "!scenario start Lodge", "#again").refused
    assert used(tables, "ida") > 300_000


@pytest.mark.thorough
def test_it_outlasts_a_restart_a_joining_of_accounts_and_an_import(tables):
    fill(tables, "ida")
    until_full(lambda n: tables.say("ida", "!roll 1000d1000"))
    again, elsewhere = Tables(tables.store.database), Tables()
    import_into(elsewhere, archive.export(view(tables, gm=True), whole=True))
    again.stage.services.quota.megabytes = 1
    assert FULL in again.say("ida", "!note One more").text
    assert used(elsewhere, "ida") > 0.3 * MB
    again.say("@ida", f"!link {again.say('gm', '!link').code}", "!hall")
    again.say("@ida", "!char new Twin", "!hall")
    assert not again.whisper("ida", f"iam {again.whisper('@ida', 'iam').code}").refused
    assert used(again, "ida") > MB


def test_most_rolls_make_no_query_for_it(tables):
    queries = count()
    raw = tables.store.database.connection.raw
    raw.set_trace_callback(lambda sql: '"tally"' in sql and next(queries))
    for _ in range(200):
        tables.say("ida", "!roll 2d6")
    assert next(queries) <= 10


def test_a_repeating_reminder_adds_nothing_as_it_rings(tables):
    tables.say("ida", f"!remind every 1m {LONG[:500]}")
    before = tables.store.journal.count(1), len(tables.store.journal.revisions(1))
    assert tables.wait(3600).text.count("Reminder") == 60
    assert (tables.store.journal.count(1), len(tables.store.journal.revisions(1))) == before


def test_a_games_timers_use_a_quota_of_their_own_and_then_stop(tables):
    rules = File("busy.toml", busy_posts().encode())
    tables.say("gale", "!rules load", "#busy", file=rules)
    tables.say("ida", "!char new Hero", "#busy")
    before = used(tables, "gale"), used(tables, "ida")
    assert tables.wait(60).to("#busy")
    with tables.store.database.transaction():
        tables.store.tallies.add(2, TIMERS, "play", MB)
    assert "timers have written their 1 MB" in tables.wait(60).to("gale")
    assert not tables.wait(600).letters
    assert (used(tables, "gale"), used(tables, "ida")) == before
