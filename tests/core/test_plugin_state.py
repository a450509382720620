"""A plugin that keeps state and settings of its own, beside any game."""

from datetime import timedelta

import pytest

from nightref import Model, Plugin, Refusal, Ruleset, Table
from nightref._cli.doctor import playing
from nightref._cli.trial import Trial
from nightref._features.all import FEATURES
from nightref._features.page.whole import page_of
from nightref._game.entries import Edition
from nightref._game.view import View
from nightref._rules.catalog import Catalog
from nightref.adapter import File
from nightref.testing import play
from tests.support.examples import import_plugin
from tests.support.exports import import_into
from tests.support.tables import Tables

SQUALL = 1800
GAMES = ["dead-of-night", "horrors", "pbta"]


@pytest.fixture(scope="module")
def weather(tmp_path_factory):
    return import_plugin("weather", tmp_path_factory.mktemp("weather"))


def install(tables, *plugins, **folders):
    tables.stage.services.catalog = Catalog(FEATURES, extra=plugins, **folders)


@pytest.fixture
def stormy(weather):
    """The storm is at 1, and a second gust is on its way."""
    tables = Tables(plugins=[weather]).lodge("horrors")
    tables.say("gm", "!scene start")
    assert tables.wait(SQUALL).text == "The storm is at 1."
    tables.say("gm", "!scene start")
    return tables


@pytest.mark.parametrize("game", GAMES)
def test_its_state_and_timer_are_paused_undone_and_redone_with_the_game(weather, game):
    script = f"""
        gm: !campaign new Lodge {game}
        gm: !rules set squall 10m
        > squall 30m→10m
        ida: !rules squall
        > How long into a scene the storm grows.
        gm: !scene start
        gm: !pause
        @wait 1h
        >-
        gm: !resume
        @wait 10m
        > The storm is at 1.
        gm: !undo
        ida: !weather
        > Storm 0.
        @wait 1h
        >-
        gm: !redo
        ida: !weather
        > Storm 1.
        gm: !campaign new Other {game}
        ida: !weather
        > Storm 0.
    """
    assert play(script, [weather])


def test_it_is_kept_while_the_plugin_is_missing(stormy, weather):
    install(stormy)
    assert stormy.wait(2 * SQUALL).places == []
    assert stormy.say("ida", "!weather").places == []
    for command in ("!clock new Alarm", "!undo", "!rules reset all", "!status"):
        assert not stormy.say("gm", command).refused
    install(stormy, weather)
    assert stormy.wait(600).text.startswith("The storm is at 2. (This is late")


@pytest.mark.thorough
@pytest.mark.parametrize("installed", [True, False])
def test_an_export_carries_it_even_through_a_bot_without_the_plugin(stormy, weather, installed):
    stormy.say("gm", "!rules set squall 5m")
    text = stormy.whisper("gm", "!export json").letters[0].parcel.file.content.decode()
    other = Tables(plugins=[weather] * installed)
    import_into(other, text)
    install(other, weather)
    assert "5m" in other.say("ida", "!rules squall").text
    assert "The storm is at 2." in other.wait(2 * SQUALL).text


def test_it_outlasts_a_change_of_game(weather):
    tables = Tables(plugins=[weather])
    for command in ("!campaign new Lodge horrors", "!rules set squall 5m", "!scene start"):
        tables.say("gm", command)
    assert not tables.say("gm", "!rules load", file=File("a.toml", b'name = "moor"')).refused
    assert "5m" in tables.say("ida", "!rules squall").text
    assert tables.wait(300).text == "The storm is at 1."


@pytest.mark.parametrize("game", GAMES)
def test_its_settings_are_in_presets_rule_files_and_the_gms_page(weather, game, tmp_path):
    (tmp_path / "gale.toml").write_text('Squall = "5 minutes"')
    tables = Tables(catalog=Catalog(FEATURES, extra=[weather], presets=tmp_path)).lodge(game)
    assert "squall 30m→5m" in tables.say("gm", "!rules preset gale").text
    saved = tables.say("gm", "!rules save").letters[0].parcel.file
    assert "squall 5m→30m" in tables.say("gm", "!rules reset all").text
    assert "squall 30m→5m" in tables.say("gm", "!rules load", file=saved).text
    page = page_of(View(tables.campaign(), Edition(gm=True, player=1), tables.stage.now))
    (form,) = [card for card in page.cards if card.place == "settings"]
    (rule,) = [rule for rule in form.actions[0].fields if rule.key == "squall"]
    assert (rule.value, rule.default) == ("5m", "30m")


class Squall(Model):
    squall: int = 1


def test_a_setting_whose_name_is_taken_gets_the_plugins_before_it(weather):
    script = """
        gm: !campaign new Lodge sea
        gm: !rules set weather_squall 1m
        gm: !rules set squall 4
        gm: !scene start
        @wait 1m
        > The storm is at 1.
    """
    assert play(script, [Ruleset("sea", settings=Squall), weather])


def test_a_plugin_with_no_state_sees_the_rulesets():
    plugin = Plugin("peek")

    @plugin.command
    def peek(t: Table):
        t.state.squall += t.settings.squall
        t.say(f"At {t.state.squall}.")

    script = "gm: !campaign new A sea\ngm: !peek\n> At 2.\ngm: !undo\ngm: !peek\n> At 2."
    assert play(script, [Ruleset("sea", Squall, Squall), plugin])


class Wind(Model):
    force: int = 0


def renamed(*steps, name="weather"):
    plugin = Plugin(name, Wind)
    for step in steps:
        plugin.migration(step)

    @plugin.timer
    def gust(t: Table):
        t.state.force += 1
        t.say(f"Force {t.state.force}.")

    @plugin.command
    def wind(t: Table):
        t.after(timedelta(days=1), gust, "later")
        t.reply(f"Force {t.state.force}.")

    return plugin


def rename(data):
    data["state"] = {"force": data["state"].get("storm", 0)}


def fail(data):
    data["state"].clear()
    raise KeyError


def test_a_migration_runs_once_and_keeps_the_old_state(stormy):
    install(stormy, renamed(rename))
    assert stormy.say("ida", "!wind").text == "Force 1."
    assert '"storm":1' in stormy.store.campaigns.sources(1)["before-weather-version-2"]
    stormy.stage.services.cache.clear()
    assert stormy.wait(SQUALL).text == "Force 2."


def test_a_plugin_that_arrives_with_migrations_runs_none_and_leaves_undo_alone():
    tables = Tables().lodge()
    install(tables, renamed(fail))
    assert tables.say("ida", "!wind").text == "Force 0."
    assert tables.wait(86_400).text == "Force 1."
    tables.stage.services.cache.clear()
    assert tables.say("ida", "!wind").text == "Force 1."
    assert [tables.say("gm", "!undo").refused for _ in range(3)] == [False] * 3


@pytest.mark.parametrize("steps", [[], [fail]], ids=["no migration", "a failed one"])
def test_one_that_cannot_read_its_state_stops_only_itself(stormy, weather, steps):
    install(stormy, renamed(*steps))
    refusal = stormy.say("ida", "!wind")
    assert refusal.refused
    assert "weather cannot read its saved state" in refusal.text
    assert not stormy.say("ida", "!check vigor").refused
    assert stormy.wait(2 * SQUALL).places == []
    install(stormy, weather)
    assert stormy.wait(600).text.startswith("The storm is at 2.")


def test_the_doctor_names_one_that_cannot_read_its_state(stormy):
    trial = Trial(stormy.store, Catalog(FEATURES, extra=[renamed()]))
    with pytest.raises(Refusal, match="weather cannot read its saved state"):
        playing.play(trial, stormy.campaign().heading, None)


def test_a_new_campaign_needs_no_migration():
    assert play("gm: !campaign new A horrors\ngm: !wind\n> Force 0.", [renamed(fail)])


def test_any_name_will_do():
    script = "gm: !campaign new A horrors\ngm: !wind\n@wait 1d\n> Force 1."
    assert play(script, [renamed(name="acme/wind: the sequel")])
