"""The ruleset and its two tracks."""

from pathlib import Path

from nightref import Ruleset, Track, VitalTrack
from nightref_dead_of_night._model import CheckRecord, Night, Settings, Sheet, State


def thresholds(t: Night) -> range:
    every = t.settings.threshold_every
    return range(every, t.settings.tension_max + 1, every)


SP = VitalTrack("SP", start=lambda t: t.settings.starting_sp, out_below=lambda t, character: 0)
TENSION = Track(
    "Tension",
    shared=True,
    start=lambda t: t.settings.tension_start,
    maximum=lambda t: t.settings.tension_max,
    extra=lambda t: sum(monster.sheet.tension for monster in t.present),
    thresholds=thresholds,
)

rules = Ruleset(
    "dead-of-night",
    State,
    Settings,
    title="Dead of Night",
    sheet=Sheet,
    check_record=CheckRecord,
    tracks=(SP, TENSION),
    foe="monster",
    presets=Path(__file__).with_name("presets"),
    scenarios=Path(__file__).with_name("scenarios"),
    example="Ida identify=6 persuade=5 escape=7 assault=4",
    foe_example='Owlman assault=7 sp=6 tension=2 power="silent wings" vulnerability="daylight"',
)
