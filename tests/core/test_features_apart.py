"""A feature owns its whole job, so it can be taken out, or added, by one line."""

import pytest

from nightref._base.errors import Refusal
from nightref._base.model import Model
from nightref._engine.reading import ReadAhead
from nightref._features import handouts
from nightref._features.all import FEATURES
from nightref._features.page.whole import page_of
from nightref._game.entries import Edition
from nightref._game.feature import Feature
from nightref._game.sections import Line, Mistake
from nightref._game.view import View
from nightref._rules.catalog import Catalog
from nightref.adapter import Account, File, Message
from tests.core.scenarios.rig import do, load, loaded, save, saved
from tests.support.exports import import_into
from tests.support.pictures import png
from tests.support.tables import Tables

GM = Account("gm", "gm")
WITHOUT_HANDOUTS = [each for each in FEATURES if each is not handouts.feature.declared]

EVENING = """
    gm: monster new Owlman sp=6
    gm: clock new Dawn 6
    gm: scene plan The loft
    gm: scene foe Owlman
    gm: !scene next
    gm: !clock tick Dawn
    gm: !undo
    gm: !recap
    gm: !scene end
"""


def exported(tables):
    return tables.whisper("gm", "export json").letters[-1].parcel.file.content.decode()


def restarted(tables, features):
    again = Tables(tables.store.database, Catalog(features))
    again.stage.now = tables.stage.now
    return again


def test_a_game_plays_with_handouts_taken_out():
    tables = Tables(catalog=Catalog(WITHOUT_HANDOUTS)).lodge()
    do(tables, EVENING)
    assert "23 vs 15, succeeds" in tables.say("ida", "!check escape", dice=[9, 9]).text
    assert 'no command "handout"' in tables.whisper("gm", "handout new letter Hello.").text
    helps = [tables.say("gm", f"!help {topic}").text for topic in ("", "prepare", "all")]
    assert "!scene plan" in helps[1] and "handout" not in " ".join(helps).lower()
    page = repr(page_of(View(tables.campaign(), Edition(gm=True, player=1), tables.stage.now)))
    assert "Dawn" in page and "handout" not in page.lower()
    assert list(saved(tables)) == ["scenario", "ruleset", "clocks", "foes", "scenes"]
    assert not load(tables, save(tables).content, room="#mill").refused
    for format in ("markdown", "html"):
        assert "The loft" in tables.say("gm", f"!export {format}").text


def test_a_scenario_with_handouts_is_refused_by_its_line_while_they_are_out():
    tables = Tables(catalog=Catalog(WITHOUT_HANDOUTS))
    answers = load(tables, 'ruleset = "dead-of-night"\n[handouts]\nletter = "Hello."')
    assert answers.refused and "line 2: handouts: there is no such key" in answers.text


def test_a_campaign_loses_no_handout_while_they_are_out():
    tables = Tables().lodge()
    tables.whisper("gm", "handout new map", file=File("map.png", png()))
    do(tables, "gm: handout new letter Meet me.\ngm: !handout show letter Ida")
    kept = tables.stored()["core.handouts/state"]
    picture = tables.whisper("gm", "handout map").pictures["gm"]

    without = restarted(tables, WITHOUT_HANDOUTS)
    do(without, "gm: !undo\ngm: !redo" + EVENING)
    without.whisper("gm", "pictures clear confirm")
    moved = Tables(catalog=Catalog(WITHOUT_HANDOUTS))
    import_into(moved, exported(without))

    for back in (restarted(without, FEATURES), restarted(moved, FEATURES)):
        assert back.stored()["core.handouts/state"] == kept
        assert "Meet me." in back.whisper("ida", "handout letter").text
        assert back.whisper("gm", "handout map").pictures["gm"] == picture


class Omens(Model):
    texts: list[str] = []


@pytest.fixture
def with_omens():
    feature = Feature("omens")
    part = feature.state(Omens)

    def add(g, texts):
        for place, text in enumerate(texts):
            with Mistake.at(place):
                if not text:
                    raise Refusal("an omen needs words.")
            g.state.edit(part).texts.append(text)

    feature.section("omens", list[Line], load=add, gather=lambda g: g.state.read(part).texts)
    return Catalog([*FEATURES, feature.declared])


def test_a_new_section_is_loaded_and_saved_beside_the_others(with_omens):
    text = 'ruleset = "dead-of-night"\nomens = ["A bell.", 13]\n[handouts]\nletter = "Hello."'
    tables = loaded(text, catalog=with_omens)
    assert tables.stored()["core.omens/state"] == {"texts": ["A bell.", "13"]}
    assert (saved(tables)["omens"], saved(tables)["handouts"]) == (
        ["A bell.", "13"],
        {"letter": "Hello."},
    )
    assert "\n[handouts]\n" in save(tables).content.decode()


def test_a_mistake_in_a_new_section_names_its_line(with_omens):
    answers = load(Tables(catalog=with_omens), 'ruleset = "dead-of-night"\n\nomens = [""]')
    assert "evening.toml, line 3: omens: an omen needs words." in answers.text


@pytest.mark.parametrize(
    ("change", "command"),
    [("!campaign new Mill dead-of-night", "!campaign resume Lodge"), ("!rules load pbta", "!undo")],
)
def test_a_feature_has_the_rules_that_its_command_needs_read_ahead(change, command):
    tables = Tables()
    do(tables, "gm: !campaign new Lodge d20")
    digest = tables.campaign().heading.source
    do(tables, f"gm: {change}")
    services = restarted(tables, FEATURES).stage.services
    for text in ("!status", command):
        if work := ReadAhead(services).for_message(tables.irc, Message(GM, "#lodge", text)):
            work()
        assert services.catalog.has_read(digest) == (text == command)
