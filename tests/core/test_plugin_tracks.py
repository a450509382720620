"""A stranger's plugin that declares tracks. Only the public API is used."""

import pytest

from nightref import Model, Plugin, Table, Track
from nightref.testing import play
from tests.support.examples import import_plugin


class Settings(Model):
    most_dread: int = 4


def haunting(name="haunting", track="Dread"):
    dread = Track(track, shared=True, maximum=lambda t: t.settings.most_dread, thresholds=[2, 6])
    plugin = Plugin(name, settings=Settings, tracks=[dread])
    plugin.track_command(dread, name)

    @plugin.hook
    def scene_start(t: Table) -> None:
        t.change(dread, 1, cause="night falls")

    @plugin.hook
    def threshold(t: Table, track: Track, level: int, owner: None) -> None:
        if track is dread:
            t.say("The candles dim.")

    return plugin


@pytest.mark.parametrize("game", ["dead-of-night", "horrors", "blades"])
def test_a_characters_track_has_its_command_sheet_why_and_undo(game, tmp_path):
    script = f"""
        gm: !campaign new Lodge {game}
        ida: !char new Ida
        ida: !pray 2 rain
        > Favour 1→3 (a prayer)
        ida: !favour +1
        >? Only a GM can change Favour.
        gm: !favour Ida +9 a miracle
        > Favour 3→5 (a miracle)
        ida: !sheet
        > 5 Favour
        ida: !why favour
        > 1→3 (a prayer)
        gm: !undo
        > Favour 5→3
        ida: !favour
        > Favour 3/5
    """
    assert play(script, [import_plugin("shrine", tmp_path)])


@pytest.mark.parametrize("game", ["dead-of-night", "blades"])
def test_a_shared_track_follows_the_plugins_settings_and_only_its_hooks(game):
    script = f"""
        gm: !campaign new Lodge {game}
        gm: !scene start Dusk
        > Dread 0→1 (night falls)
        gm: !haunting +9
        > Dread 1→4. Dread threshold 2. The candles dim.
        gm: !rules set most_dread 6
        gm: !haunting +9
        > Dread 4→6
        gm: !status
        > Dread 6/6
    """
    assert play(script, [haunting()])


def test_a_rulesets_prepared_threshold_is_not_spent_on_a_plugins_track():
    script = """
        gm: !campaign new Lodge dead-of-night
        gm: !rules set most_dread 6
        gm (private): threshold 6 The door opens.
        gm: !haunting 6
    """
    assert play(script, [haunting()])[-1].text.endswith("The candles dim.")
    assert "door" not in play(script, [haunting()])[-1].text


def test_a_plugin_whose_track_clashes_is_left_out_of_that_game_and_says_why():
    script = """
        gm: !campaign new Lodge dead-of-night
        gm: !scene start Dusk
        gm: !haunting +1
        >? The plugin haunting is left out of Dead of Night: it has a track tension, and so has
        gm: !tension
        > Tension 2/12
        gm: !campaign new Woods horrors
        gm: !haunting +1
        > tension 0→1
        gm: !second +1
        >? it has a track TENSION, and so has haunting.
    """
    assert play(script, [haunting(track="tension"), haunting("second", "TENSION")])


@pytest.mark.parametrize("name", ["Luck", "SP"])
@pytest.mark.parametrize("deed", ["change", "start_at"])
def test_a_track_that_nobody_declared_is_refused(name, deed):
    plugin = Plugin("forgetful")

    @plugin.command
    def bless(t: Table) -> None:
        getattr(t, deed)(Track(name, maximum=99), 1, t.character)

    script = f"""
        gm: !campaign new Lodge dead-of-night
        ida: !char new Ida
        ida: !bless
        >? The track {name} is not declared
    """
    assert play(script, [plugin])


def test_void_takes_back_what_a_check_did_to_a_plugins_track():
    omens = Track("Omens", shared=True)
    plugin = Plugin("omens", tracks=[omens])

    @plugin.hook
    def threshold(t: Table, track: Track, level: int, owner: None) -> None:
        t.change(omens, 1)

    script = """
        gm: !campaign new Lodge dead-of-night
        ida: !char new Ida
        @dice 1 1
        ida: !check escape risk
        > Omens 0→1
        gm: !void Ida
        > Omens 1→0
    """
    assert play(script, [plugin])


def test_a_mistake_in_declaring_tracks_is_found_at_once():
    with pytest.raises(ValueError, match="twins has two tracks named Luck"):
        Plugin("twins", tracks=[Track("Luck"), Track("Luck", shared=True)])
    with pytest.raises(ValueError, match="The track Luck is not among the tracks= of forgetful"):
        Plugin("forgetful").track_command(Track("Luck"))


def test_the_table_hears_of_no_threshold_that_was_crossed_in_secret():
    doom = Track("Doom", shared=True, maximum=9, thresholds=[3])
    plugin = Plugin("omens", tracks=[doom])

    @plugin.command(gm=True)
    def omen(t: Table) -> None:
        t.change(doom, 4, secret=True)

    script = """
        gm: !campaign new Lodge blades
        ida: !why doom
        > It began there.
        gm (private): !omen
        >gm: Doom threshold 3.
        >! threshold
        ida: !why doom
        > Only the GMs were told how.
    """
    assert play(script, [plugin])
