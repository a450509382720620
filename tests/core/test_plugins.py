"""The Python API, as an author meets it."""

from datetime import timedelta
from typing import Literal

import pytest
from pydantic import Field

from nightref import Character, Model, Player, Plugin, Refusal, Ruleset, Table, Text, Track
from nightref._features.all import FEATURES
from nightref._rules.catalog import Catalog
from nightref.testing import TranscriptError, play
from tests.support.tables import Tables


class State(Model):
    candles: int = Field(7, ge=0)


def vigil(state=State):
    rules = Ruleset("vigil", state, tracks=[WAX])

    @rules.command
    def snuff(t: Table, count: int = 1):
        t.state.candles -= count
        t.change(WAX, -1)
        t.after(timedelta(minutes=1), gutter, "wick")
        t.say(f"{t.state.candles} burn.")
        if count == 3:
            raise ZeroDivisionError

    @rules.timer
    def gutter(t: Table, key: str):
        t.say(f"The {key} gutters.")
        t.state.candles -= 5

    return rules


WAX = Track("Wax", shared=True, start=9)


def test_a_signature_is_the_grammar_and_a_docstring_the_help():
    plugin = Plugin("echo")

    @plugin.command
    def toll(
        t: Table,
        bell: Literal["tenor", "treble"],
        after: timedelta,
        words: Text = "",
        *,
        times: int = 1,
        muffled: bool = False,
    ):
        """Ring a bell. Example: !toll tenor 5m"""
        t.reply(bell, after.total_seconds(), times, muffled, words)

    @plugin.command(name="greet")
    def meet(t: Table, player: Player, character: Character | None = None):
        t.reply(player, character)

    script = """
        ida: !toll TEN 5 minutes times 3 muffled it's "late
        > tenor 300.0 3 True it's "late
        ida: !toll treble 1h times=2
        > treble 3600.0 2 False
        ida: !toll t 1h
        >? tenor or treble
        ida: !toll tenor
        >? !toll tenor 5m
        ida: !toll tenor 5m times=x
        >? whole number
        ida: !help toll
        > !toll tenor|treble AFTER [WORDS] [times=N] [muffled]: Ring a bell.
        ida: !help
        > !toll
        gm: !campaign new Lodge horrors
        ida: !char new Ivy
        gm: !greet ida iv
        > ida Ivy
    """
    assert play(script, [plugin])


@pytest.mark.parametrize("command", ["!snuff 3", "!snuff 8"], ids=["raises", "breaks its state"])
def test_a_bug_is_logged_answered_and_changes_nothing(command, caplog):
    tables = Tables(plugins=[vigil()]).lodge("vigil")
    answers = tables.say("ida", command, bugs=1, id="$1")
    assert answers.text.startswith("Sorry")
    assert not answers.refused
    assert "A bug in the command snuff" in caplog.text
    assert tables.wait(60).places == []
    assert tables.say("ida", command, id="$1").places == []
    assert tables.say("ida", "!snuff").text == "Wax 9→8. 6 burn."


def test_a_bug_fails_a_transcript_even_where_a_refusal_is_expected():
    with pytest.raises(TranscriptError, match="ZeroDivisionError"):
        play("gm: !campaign new V vigil\ngm: !snuff 3\n>?", [vigil()])


def test_a_timer_with_a_bug_is_dropped_and_stops_no_other():
    tables = Tables(plugins=[vigil()]).lodge("vigil")
    tables.say("ida", "!snuff 4")
    tables.say("ida", "!remind in 2m tea")
    assert tables.wait(3600, bugs=1).text == "Reminder (ida): tea."


def test_undo_takes_back_what_a_timer_did_for_the_command():
    tables = Tables(plugins=[vigil()]).lodge("vigil")
    tables.say("ida", "!snuff")
    assert tables.wait(60).text == "The wick gutters."
    tables.say("gm", "!undo")
    assert tables.stored()["game/state"]["candles"] == 7
    assert "(undone) The wick" in tables.say("gm", "!log").text
    tables.say("gm", "!redo")
    assert tables.stored()["game/state"]["candles"] == 1
    assert tables.wait(3600).places == []


class Renamed(Model):
    flames: int = 7


def upgraded(tables, step=None):
    rules = Ruleset("vigil", Renamed, tracks=[WAX])
    if step:
        rules.migration(step)

    @rules.command
    def count(t: Table):
        t.reply(f"{t.state.flames} flames.")

    tables.stage.services.catalog = Catalog(FEATURES, extra=[rules])


def rename(data):
    data["state"] = {"flames": data["state"]["candles"]}


def test_a_migration_brings_a_saved_game_forward_and_keeps_the_old_state():
    tables = Tables(plugins=[vigil()]).lodge("vigil")
    tables.say("ida", "!snuff 2")
    upgraded(tables, rename)
    assert tables.say("ida", "!count").text == "5 flames."
    assert '"candles":5' in tables.store.campaigns.sources(1)["before-version-2"]
    assert "nothing to undo" in tables.say("gm", "!undo").text


def fail(data):
    raise KeyError


@pytest.mark.parametrize(
    "trouble",
    [
        upgraded,
        lambda tables: upgraded(tables, fail),
        lambda tables: setattr(tables.stage.services, "catalog", Catalog(FEATURES)),
    ],
    ids=["renamed without a migration", "failed migration", "uninstalled"],
)
def test_a_ruleset_in_trouble_freezes_only_its_own_campaigns(trouble):
    rules = vigil()
    tables = Tables(plugins=[rules]).lodge("vigil")
    tables.say("ida", "!snuff")
    tables.say("gm", "!campaign new Woods horrors", "#woods")
    trouble(tables)
    frozen = tables.say("ida", "!status")
    assert frozen.refused
    assert "frozen" in frozen.text
    assert "vigil" in frozen.text
    assert tables.wait(3600).places == []
    assert not tables.say("gm", "!status", "#woods").refused
    assert "= 4" in tables.say("ida", "!roll d6", dice=[4]).text
    assert '"candles":6' in tables.say("gm", "!export json").text
    assert "6 burn" in tables.say("gm", "!export").text

    tables.stage.services.catalog = Catalog(FEATURES, extra=[rules])
    assert tables.wait(600).text.startswith("The wick gutters. (This is late")


def test_a_ruleset_may_hide_a_core_command_but_not_the_x_card():
    rules = Ruleset("rude")

    @rules.command
    def status(t: Table):
        t.reply("Mine.")

    @rules.command
    def x(t: Table):
        raise Refusal("No.")

    assert play("gm: !campaign new R rude\ngm: !status\n> Mine\ngm: !x\n> X-card", [rules])
