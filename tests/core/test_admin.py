"""An operator's controls."""

import pytest

from nightref._store.sqlite import open_to_write
from tests.support.processes import run_nightref
from tests.support.tables import Tables


@pytest.fixture
def tables():
    tables = Tables().lodge()
    tables.stage.services.operators = frozenset({"home/op"})
    tables.say("eve", "!campaign new Den pbta", "#den")
    tables.whisper("gm", "monster new Owlman")
    return tables


def admin(tables, text):
    return tables.whisper("op", f"!admin {text}", login="home/op")


@pytest.mark.parametrize(
    "text", ["status", "campaigns", "end 1", "delete 1 confirm", "leave #lodge", "block ida"]
)
def test_only_an_operator_and_only_in_private(tables, text):
    assert tables.whisper("gm", f"!admin {text}").refused
    assert tables.say("gm", f"!admin {text}", moderator=True).refused
    assert tables.say("op", f"!admin {text}", login="home/op").refused
    assert not admin(tables, text).refused


def test_the_list_has_rooms_sizes_and_load_and_no_secret(tables):
    for _ in range(300):
        tables.say("eve", "!roll 100d6", "#den")
    busiest, other = admin(tables, "campaigns").text.split("\n")
    assert busiest.startswith("#2 Den (pbta): running in home/#den; GM eve;")
    assert "301 entries; lately 301 commands" in busiest
    assert other.startswith("#1 Lodge")
    assert "Owlman" not in other
    assert "2 running" in admin(tables, "status").text


def test_ending_stops_the_timers_and_keeps_the_game(tables):
    tables.say("eve", "!remind every 1m spam", "#den")
    assert "has ended Den" in admin(tables, "end den").to("#den")
    assert tables.wait(600).places == []
    assert admin(tables, "end 2").refused
    assert not tables.say("eve", "!campaign resume Den", "#den").refused


def test_deleting_needs_confirm_and_a_name_that_is_unique(tables):
    tables.say("eve", "!campaign new Lodge pbta", "#den")
    assert "#1, #3" in admin(tables, "delete Lodge confirm").text
    assert "delete 3 confirm" in admin(tables, "delete #3").text
    assert "deleted" in admin(tables, "delete 3 confirm").to("#den")
    assert tables.say("eve", "!status", "#den").refused
    assert not tables.say("gm", "!status").refused


def test_leaving_a_room_ends_its_campaign_unless_it_has_another(tables):
    tables.say("gm", f"!link {tables.say('gm', '!link').code}", "#hall")
    assert "goes on" in admin(tables, "leave #HALL").text
    assert tables.say("gm", "!status").places == ["#lodge"]
    assert "has ended" in admin(tables, "leave home/#lodge").text
    assert admin(tables, "leave #nowhere").refused


def test_a_blocked_person_is_ignored_on_every_account_for_good(tables):
    tables.whisper("@eve", f"iam {tables.whisper('eve', 'iam').code}")
    code = tables.whisper("eve", "recovery").code
    assert "GM of #2" in admin(tables, "block eve").text
    for who in ("eve", "@eve"):
        assert tables.whisper(who, "forget me").places == []
        assert tables.say(who, "!roll d6", "#den").places == []
    assert tables.whisper("eve2", f"iam {code}").refused
    assert "home/@eve" in admin(tables, "status").text
    assert admin(tables, "unblock ida").refused
    assert not admin(tables, "unblock @eve").refused
    assert tables.say("eve", "!roll d6", "#den").places == ["#den"]


def test_a_name_that_two_people_wear_blocks_neither(tables):
    for who in ("one", "two"):
        tables.say(who, "hello", name="Sam")
    assert "Sam (home/one) or Sam (home/two)" in admin(tables, "block sam").text
    assert not admin(tables, "block home/two").refused
    assert tables.say("one", "!roll d6", name="Sam").places


def test_who_may_start_campaigns_and_how_many(tables):
    world = tables.stage.services
    world.campaigns_from, world.campaigns_per_person = ("home/i*",), 2
    new = "!campaign new Woods horrors"
    assert tables.say("ida", new, "#a").refused
    assert tables.say("ida", new, "#a", login="home/bram").refused
    assert not tables.say("op", new, "#op", login="home/op").refused
    started = [not tables.say("ida", new, room, login="home/Ida").refused for room in "abc"]
    assert started == [True, True, False]
    assert not tables.say("ida", "!campaign new Other pbta", "a", login="home/ida").refused
    tables.say("ida", "!campaign end", "a")
    tables.say("ida", new, "c", login="home/ida")
    assert tables.say("ida", "!campaign resume Woods", "a").refused


@pytest.mark.thorough
def test_the_command_line_does_the_same_for_a_stopped_bot(tmp_path):
    with open_to_write(tmp_path) as database:
        Tables(database).lodge().say("eve", "!campaign new Dén pbta", "#den")

    def campaigns(*words):
        done = run_nightref("campaigns", *words, "--data", tmp_path, cwd=tmp_path)
        return done.returncode, done.stdout + done.stderr

    assert campaigns("end", "Lodge") == (0, "#1 Lodge has ended. It is kept.\n")
    assert "#2 Dén (pbta): running" in campaigns()[1]
    assert campaigns("delete", "2")[0] == 0
    assert campaigns("delete", "2")[0] == campaigns("purge", "1")[0] == 1
    (line,) = campaigns()[1].splitlines()
    assert line.startswith("#1 Lodge (dead-of-night): ended in home/#lodge")


def test_help_for_admin_gives_each_command():
    tables = Tables()
    tables.stage.services.is_operator = lambda sender: sender.id == "op"
    for who in ("op", "ida"):
        answer = tables.say(who, "!help admin", room=None).text
        assert "!help admin" not in answer
        for verb in ("status", "campaigns", "end", "delete", "leave", "block", "unblock"):
            assert f"!admin {verb}" in answer
        assert "Ignore someone" in answer
