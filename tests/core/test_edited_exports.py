"""An export that was edited, and its checksum renewed, is refused or else plays on with no bug.

NIGHTREF_EDITS sets how many kinds of value are edited in each export, and NIGHTREF_SEED how.
With 1000 it is every kind, which takes several minutes.
"""

import json
import os
import random
import re
from contextlib import closing

import pytest

from nightref import Ruleset
from nightref._base.errors import SetupError
from nightref._cli.moving import import_campaign
from nightref._features.all import FEATURES
from nightref._features.archive import copying as archive
from nightref._features.page.whole import page_of
from nightref._game.entries import Edition
from nightref._game.view import View
from nightref._rules.catalog import Catalog
from nightref._runtime.config import Config
from tests.saved_data.make import FOLDER
from tests.saved_data.mid_play import AFTER, BEFORE
from tests.support.exports import import_into, resealed
from tests.support.tables import Tables

EDITS = int(os.environ.get("NIGHTREF_EDITS", "4"))
SEED = os.environ.get("NIGHTREF_SEED", "")
CATALOG = Catalog(FEATURES)
GONE = object()
WRONG = {
    bool: [True, False],
    int: [0, -1, 2, 99, 99, 2**53, 10**30, GONE],
    float: [0, -1e9, 1e11, 1e300, GONE],
    str: ["", "Mars/Olympus", "scene", "\0\n", GONE],
    list: [[], [99], [[]], GONE],
    dict: [{}, {"99": 99}, GONE],
    type(None): [99, "x", {}, GONE],
}
READINGS = ("status", "log 50", "recap", "export gm", "export json", "why", "remind list", "night")


def export_of(room, version):
    text = (FOLDER / "format-1-in-mid-play" / f"{room}.json").read_text("utf-8")
    if version == 1:
        return text
    import_into(tables := Tables(catalog=CATALOG), text)
    return archive.export(View(tables.campaign(), Edition(), tables.stage.now), whole=True)


def places(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key), item
            yield from places(item, (*path, key))


def setting(path, value):
    def change(holder):
        for key in path[:-1]:
            holder = holder[key]
        if value is GONE:
            del holder[path[-1]]
        else:
            holder[path[-1]] = value

    return change


def play_on(tables, room):
    """`Tables` raises any bug that a command or a timer meets."""
    gm, channel = BEFORE[room].split(":")[0].strip(), f"#{room}"
    for line in re.findall(r"(\w+): ([^|\n]+)", AFTER[room]):
        tables.say(*line, channel if line[1][0] == "!" else None)
    for command in READINGS:
        tables.say(gm, f"!{command}", channel)
    tables.whisper(gm, "log 50")
    for edition in (Edition(), Edition(gm=True)):
        page_of(View(tables.campaign(), edition, tables.stage.now))
    tables.stage.now += 8 * 86_400
    tables.wait(1)
    for verb in ("undo", "redo"):
        for _ in range(40):
            if tables.say(gm, f"!{verb}", channel).refused:
                break
            tables.say(gm, "!status", channel)


def edits(room, version):
    """The export, with a wrong value in one place of each kind."""
    text, rng = export_of(room, version), random.Random(f"{room}{version}{SEED}")
    kinds = {}
    for path, value in places(json.loads(text)["campaign"]):
        kinds.setdefault((re.sub(r"\d+", "", str(path)), type(value)), []).append((path, value))
    for kind in rng.sample(list(kinds), min(EDITS, len(kinds))):
        path, value = rng.choice(kinds[kind])
        wrong = rng.choice([each for each in WRONG[type(value)] if each != value])
        yield resealed(text, setting(path, wrong)), f"{room} {version}: {path} = {wrong!r}"


@pytest.mark.thorough
@pytest.mark.slow
def test_it_is_refused_or_plays_on():
    refused, bugs = 0, []
    for room, text, edit in [(r, *each) for r in BEFORE for v in (1, 2) for each in edits(r, v)]:
        tables = Tables(catalog=CATALOG)
        with closing(tables.store.database):
            try:
                import_into(tables, text)
                play_on(tables, room)
            except SetupError as refusal:
                assert re.fullmatch(r"lodge\.json [^\n]+", str(refusal))
                assert not tables.store.campaigns.headings()
                refused += 1
            except Exception as bug:
                bugs.append(f"{edit}: {bug!r:.200}")
    assert not bugs, "\n".join(bugs)
    assert refused


ARRANGED = ("parts", "lasting/arrangements")
A_SPENDS_KIND = ("parts", "game/state", "spends", "3", "kind")
NIGHT = ("parts", "lasting/night", "next")
HOLDS_ITSELF = {"spender": 1, "kind": "hold", "against": 3}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        ((*ARRANGED, "timezone"), "Mars/Olympus", "timezone: .* no such time zone"),
        ((*NIGHT, "start"), 1e300, "next.start: it must be from 0"),
        ((*NIGHT, "repeat", "weekdays"), [], "never comes round"),
        ((*NIGHT, "answers"), {"99": "yes"}, "a player who is not in it"),
        (("parts", "cast", "present"), [99], "cast.present.0: it names a character"),
        (("parts", "cast", "count"), 10**12, "cast.count"),
        (("parts", "core.requests/state", "waiting", 0, "player"), 99, "waiting.0.player"),
        (("parts", "core.calls/call/99"), {"terms": "", "title": "", "at": 0}, "call/99"),
        (("parts", "game/check/1", "opponent"), 99, "opponent: it names a character"),
        (("parts", "core.order/state"), {"order": [[1, 0]], "turn": 2}, "cannot read"),
        (A_SPENDS_KIND, "vie", "spend hold fails, with KeyError"),
        (("parts", "game/state", "spends", "3"), HOLDS_ITSELF, "fails, with ValueError"),
        (("entries", 0, "mark"), "scene", 'lacks "scene"'),
        (("revisions", -1, 2, "patch"), [[["owl", "wing"], 1]], "!undo fails"),
        (("revisions", -1, 2, "patch"), [[["cast", "present"], [99]]], "after !undo, cast.present"),
    ],
)
def test_the_refusal_names_the_cause(lodge, path, value, cause):
    with pytest.raises(SetupError, match=cause):
        import_into(Tables(catalog=CATALOG), resealed(lodge, setting(path, value)))


@pytest.fixture(scope="module")
def lodge():
    return export_of("lodge", 2)


def test_the_command_stores_nothing_and_logs_nothing(lodge, tmp_path, caplog):
    edited = resealed(lodge, setting(A_SPENDS_KIND, "vie"))
    (file := tmp_path / "lodge.json").write_text(edited)
    with pytest.raises(SetupError, match="is damaged"):
        import_campaign(Config(tmp_path / "data"), file)
    assert not (tmp_path / "data").exists()
    assert not caplog.records


@pytest.mark.thorough
def test_a_change_to_an_unknown_track_is_not_taken_back(lodge):
    path = ("parts", "game/check/1", "consequences", "events", 0, "name")
    import_into(tables := Tables(catalog=CATALOG), resealed(lodge, setting(path, "Luck")))
    assert 'no track "Luck"' in tables.say("bram", "!hold Ida").text


def test_a_rulesets_own_bug_does_not_keep_a_sound_export_out():
    rules = Ruleset("shaky")

    @rules.command
    def trip(t):
        """Fail in every campaign."""
        raise RuntimeError

    tables = Tables(plugins=[rules]).lodge("shaky")
    text = archive.export(View(tables.campaign(), Edition(), tables.stage.now), whole=True)
    assert "Imported Lodge" in import_into(Tables(plugins=[rules]), text)
