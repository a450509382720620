"""Which of a message's words are obeyed, and who hears the answer."""

from contextlib import suppress

import pytest

from nightref._engine.engine import Engine
from nightref._engine.runner import Runner
from nightref.adapter import Account, Message
from tests.support.tables import Tables

DAY = 86_400


@pytest.fixture
def tables():
    return Tables().lodge()


@pytest.mark.parametrize(
    "typed",
    [
        '!check "Night Vision" vs 6',
        "  !CHECK   “night vision”\u00a0VS=6 ",
        "\x02!check\x02 \x0304,01night\x03 vs = 6",
        "！check 'Night Vision' vs. 6",
        "! check night vision vs 6\u200b",
        "!check vs 6 NIGHT_VISION",
    ],
)
def test_a_command_reads_the_same_however_it_was_typed(tables, typed):
    tables.say("ida", '!char spec "Night Vision" identify')
    answer = tables.say("ida", typed, dice=(4, 5)).text
    assert (
        answer
        == "Ida rolls Night Vision against a rating of 6: 2d10 [4, 5] + 7 = 16 vs 16, succeeds."
    )


def test_each_unquoted_line_of_a_post_is_a_command(tables):
    post = "I run.\n!roll d6\n> !roll d8\n```\n!roll d10\n```\n`!roll d12`\r\n!roll d20"
    answers = tables.say("ida", post, dice=(1, 2))
    assert answers.text == "ida: 1d6 [1] = 1\nida: 1d20 [2] = 2"


def test_a_later_line_sees_what_an_earlier_one_did():
    answers = Tables().say("gm", "!campaign new Lodge horrors\n!char new Sam\n!status")
    assert "Sam 6 Willpower" in answers.text


def test_the_bots_name_or_a_private_chat_needs_no_prefix(tables):
    assert "= 3" in tables.say("ida", "roll d6", addressed=True, dice=[3]).to("#lodge")
    assert tables.whisper("ida", "roll d6", dice=[4]).places == ["ida"]
    assert tables.say("ida", "roll d6").places == []


def test_an_unknown_command_gets_a_suggestion_or_silence(tables):
    assert "!status" in tables.say("ida", "!stauts").text
    assert "= 7" in tables.say("ida", "!2d6", dice=[3, 4]).text
    for text in ("!weather", "!seen bram", "!!!", "!ping"):
        assert tables.say("ida", text).places == []
    assert "!help" in tables.whisper("ida", "hello").to("ida")


def test_a_private_check_is_announced_and_a_private_look_is_not(tables):
    answers = tables.whisper("ida", "check escape", dice=(1, 2))
    assert answers.to("#lodge") == answers.to("ida") != ""
    assert tables.whisper("ida", "status").places == ["ida"]


def test_with_several_campaigns_a_private_command_asks_which(tables):
    tables.say("gm", "!campaign new Woods horrors", "#woods")
    assert tables.whisper("gm", "roll d6", dice=[2]).text == "gm: 1d6 [2] = 2"
    assert "1. Lodge in #lodge, 2. Woods in #woods" in tables.whisper("gm", "horror new Moth").text
    assert "[Woods] Moth" in tables.whisper("gm", "2").text
    assert "[Woods] Moth" in tables.whisper("gm", "horror list").text
    tables.whisper("gm", "campaign use lodge")
    assert "Tension 2/12" in tables.whisper("gm", "status").text
    assert "Which" in tables.whisper("gm", "x").text
    assert tables.whisper("gm", "woods").places == ["#woods", "gm"]


def test_two_rooms_keep_their_own_games_and_rules(tables):
    tables.say("ida", "!campaign new Woods horrors", "#woods")
    tables.say("ida", "!rules set prefix ?", "#woods")
    assert tables.say("ida", "!status", "#woods").places == []
    assert tables.say("ida", "?status", "#woods").text.startswith("Woods")
    assert tables.say("ida", "!status").text.startswith("Lodge")
    assert tables.say("ida", "!rules set prefix ?").refused
    tables.say("ida", "?campaign end", "#woods")
    assert "?char new" in tables.say("ida", "?campaign new Again horrors", "#woods").text


def test_a_message_is_obeyed_once(tables):
    assert "SP 5→6" in tables.say("gm", "!award Ida habit", id="$1").text
    assert tables.say("gm", "!award Ida habit", id="$1").places == []


def test_an_edit_mends_what_did_not_run_and_never_runs_twice(tables):
    assert tables.say("ida", "!roll 2d6q", id="$1").refused
    assert "= 3" in tables.say("ida", "!roll 2d6", id="$2", edits="$1", dice=(1, 2)).text
    assert tables.say("ida", "!roll 2d6+1", id="$3", edits="$1").places == []
    assert tables.say("ida", "!roll 2d6", id="$4", edits="$long-forgotten").places == []


def test_commands_over_a_week_old_are_skipped_with_one_notice(tables):
    now = tables.stage.now
    answers = [tables.say("gm", "!award Ida habit", time=now - 8 * DAY).text for _ in range(3)]
    assert "7 days" in answers[0]
    assert answers[1:] == ["", ""]
    assert "SP 5→6" in tables.say("gm", "!award Ida habit", time=now - 6 * DAY).text


def test_someone_over_the_limit_is_told_once_and_can_still_stop_the_game(tables):
    tables.stage.engine = Engine(tables.stage.services, commands_per_minute=3)
    answers = [tables.say("ida", "!roll d6").text for _ in range(6)]
    assert ["=" in answer for answer in answers] == [True] * 3 + [False] * 3
    assert "3 commands a minute" in answers[3]
    assert answers[4:] == ["", ""]
    assert "=" in tables.say("bram", "!roll d6").text
    assert "X-card" in tables.whisper("ida", "x").to("#lodge")
    tables.wait(60)
    assert "=" in tables.say("ida", "!roll d6").text


def test_a_backlog_is_not_a_flood(tables):
    tables.stage.engine = Engine(tables.stage.services, commands_per_minute=3)
    times = [tables.stage.now - 3600 + 30 * n for n in range(10)]
    assert all("=" in tables.say("ida", "!roll d6", time=time).text for time in times)


def test_a_moderator_or_an_operator_can_take_the_seat(tables):
    tables.stage.services.operators = frozenset({"home/root"})
    assert tables.say("root", "!gm take").refused
    assert "takes a GM's seat" in tables.say("root", "!gm take", login="home/Root").to("#lodge")
    assert not tables.say("mod", "!campaign end", moderator=True).refused


def test_only_calls_whispers_claims_and_reminders_notify(tables):
    assert tables.say("gm", "!call Ida escape").notified == ["ida"]
    assert tables.whisper("gm", "whisper Bram boo").notified == ["bram"]
    assert tables.say("ida", "!claim cliche").notified == ["gm"]
    assert tables.say("bram", "!remind in 1m tea").notified == []
    assert tables.wait(60).notified == ["bram"]
    for text in ("!check", "!status", "!char list", "!log"):
        assert tables.say("ida", text).notified == []


def test_a_whisper_goes_to_the_player_not_to_whoever_wears_the_name(tables):
    tables.say("stranger", "hello", name="Ida")
    assert tables.whisper("gm", "whisper Ida boo").places == ["gm", "ida"]
    tables.say("gm", "!char give Ida ida")
    assert tables.whisper("gm", "whisper Ida boo").places == ["gm", "stranger"]


def test_an_answer_goes_to_the_thread_that_asked(tables):
    (letter,) = tables.say("ida", "!status", thread="$root").letters
    assert letter.parcel.thread == "$root"


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("!note a\n" + "a" * 2000, "2,000"),
        ("!note" + "\na" * 300, "300 lines"),
        ("!status " + "a" * 3000, "2,000"),
        ("!roll d6\n" * 51, "50"),
        ("[[d6]] " * 11, "10"),
        ("[[600d6]] [[600d6]]", "1,000"),
        ("!char new " + "A" * 41, "40"),
    ],
)
def test_past_a_limit_comes_a_refusal_that_names_it(tables, text, limit):
    answers = tables.say("ida", text)
    assert answers.refused
    assert limit in answers.text


def test_reminders_have_a_limit_for_a_player_and_for_the_gms(tables):
    for who, allowed, named in (("ida", 50, "50"), ("gm", 200, "200")):
        assert not any(tables.say(who, "!remind in 1h tea").refused for _ in range(allowed))
        assert named in tables.say(who, "!remind in 1h tea").text


def test_text_that_cannot_be_stored_is_mended(tables):
    assert tables.say("ida", "!note a\ud800b\x00c", name="i\x00da").text == "ida notes: a\ufffdbc"


def test_undo_goes_back_200_changes(tables):
    for _ in range(210):
        tables.say("gm", "!award Ida habit")
    assert not any(tables.say("gm", "!undo").refused for _ in range(200))
    assert tables.say("gm", "!undo").refused
    assert "Ida 15 SP" in tables.say("gm", "!status").text


def test_an_idle_scene_does_not_grow_the_history(tables):
    tables.say("gm", "!scene start Waiting")
    tables.wait(30 * DAY)
    assert len(tables.store.journal.revisions(1)) < 8


def test_what_fell_due_during_downtime_is_sent_once_and_marked_late(tables):
    tables.say("gm", "!remind every day 09:00 feed the owl")
    tables.stage.now = tables.stage.services.started = tables.stage.now + 5 * DAY
    answers = tables.wait(0)
    assert answers.text.count("feed the owl") == 1
    assert "late" in answers.text
    assert "late" not in tables.wait(DAY).text


def test_someone_who_moves_to_another_table_is_asked_again(tables):
    tables.say("ida", "!campaign new Xanadu horrors", "#woods")
    assert "Which" in tables.whisper("ida", "roll 1d8+assault").text
    assert "= 6" in tables.whisper("ida", "lodge", dice=[1]).text
    tables.say("ida", "!status", "#woods")
    assert "Which" in tables.whisper("ida", "status").text
    assert "Which" in tables.whisper("ida", "x").text
    assert "X-card" in tables.whisper("ida", "xanadu").to("#woods")


def test_a_games_own_post_is_marked_late_too(tables):
    tables.say("gm", "!scene start Dusk\n!sp Ida -1")
    tables.stage.now = tables.stage.services.started = tables.stage.now + DAY
    reminder, alert = tables.wait(0).text.split("\n")
    assert "Well Rested" in reminder
    assert "Tension 3/12" in alert
    assert "late" in reminder
    assert "late" in alert


def test_a_waiting_x_card_survives_a_failed_commit(tables):
    tables.say("ida", "!campaign new Woods horrors", "#woods")
    tables.whisper("ida", "x")
    run = Runner(tables.stage.services, tables.stage.now)
    with suppress(OSError), tables.store.database.transaction():
        tables.stage.engine.hear(run, tables.irc, Message(Account("ida", "ida"), None, "1"))
        raise OSError
    tables.stage.engine.rolled_back(run)
    assert "X-card" in tables.whisper("ida", "1").to("#lodge")
