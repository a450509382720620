"""Exports and imports."""

import json

import pytest
from markdown_it import MarkdownIt

from nightref._base.errors import SetupError
from nightref._features.archive import copying as archive
from nightref._game.entries import Edition
from nightref._game.view import View
from tests.support.exports import import_into, resealed
from tests.support.tables import Tables


def exported(tables, id=1, *, whole=True):
    view = View(tables.campaign(id), Edition(gm=not whole), tables.stage.now)
    return archive.export(view, whole=whole)


def assert_exports_come_back_the_same(tables):
    """Each campaign's, as `nightref export` writes it and as `!export json` does."""
    for heading in tables.store.campaigns.headings():
        for whole in (True, False):
            first, elsewhere = exported(tables, heading.id, whole=whole), Tables()
            elsewhere.stage.now = tables.stage.now
            import_into(elsewhere, first)
            assert json.loads(exported(elsewhere, whole=whole)) == json.loads(first)


@pytest.fixture
def text():
    tables = Tables().lodge()
    for line in ("!scene start Dusk", "!sp Ida -1", "!remind in 5m tea", "!rules set prefix ."):
        tables.say("gm", line)
    return exported(tables)


def test_an_imported_game_goes_on_with_its_people_timers_and_undo(text):
    tables = Tables()
    assert "runs in #lodge on irc.home" in import_into(
        tables, json.dumps(json.loads(text), indent=2, sort_keys=True)
    )
    assert tables.say("ida", ".sheet").text.startswith("Ida (ida): 4 SP")
    assert "tea" in tables.wait(300).text
    tables.say("gm", ".undo")
    assert "SP 4→5" in tables.say("gm", "!undo").text


def test_a_campaign_played_by_post_comes_back():
    tables = Tables().lodge()
    tables.say("gm", "!ask all What now?")
    assert "Still to post" not in tables.say("ida", "I run.").text
    assert_exports_come_back_the_same(tables)


@pytest.mark.thorough
def test_an_import_does_not_replace_a_running_game(text):
    tables = Tables()
    tables.say("gm", "!campaign new Woods horrors")
    assert "!campaign resume" in import_into(tables, text)
    assert tables.wait(3600).places == []
    tables.say("gm", "!campaign resume Lodge")
    assert "Ida 4 SP" in tables.say("gm", ".status").text
    with pytest.raises(SetupError, match="already has"):
        import_into(tables, text)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-40], "not JSON"),
        (lambda text: "[]", "not a campaign"),
        (lambda text: text.replace('"version":3', '"version":4', 1), "newer"),
        (lambda text: text.replace('"SP":4', '"SP":9'), "checksum"),
        (lambda text: resealed(text, lambda c: c["players"].pop()), "a player who is not in it"),
        (lambda text: resealed(text, lambda c: c.pop("parts")), "parts"),
        (
            lambda text: resealed(text, lambda c: c["parts"]["rules"].update(versions={"game": 9})),
            "newer version",
        ),
        (
            lambda text: resealed(text, lambda c: c["parts"]["game/state"].update(owl=1)),
            "cannot read",
        ),
    ],
)
def test_a_damaged_or_newer_file_is_refused_and_changes_nothing(text, damage, cause):
    tables = Tables()
    before = list(tables.store.database.connection.raw.iterdump())
    with pytest.raises(SetupError, match=cause):
        import_into(tables, damage(text))
    assert list(tables.store.database.connection.raw.iterdump()) == before


def test_players_text_stays_text_in_the_chronicle():
    tables = Tables().lodge()
    hostile = "<b>x</b> ![i](http://example.org) **y** `z` &amp; www.example.org"
    for text in (f"!note {hostile}", f"!spend clue # {hostile}", "!line 1. one", "!veil - two"):
        assert not tables.say("ida", text).refused
    tables.say("gm", f"!scene start {hostile}")
    html = MarkdownIt().render(tables.say("ida", "!export").letters[0].parcel.file.content.decode())
    for tag in ("<b>", "<img", "<a ", "<ol", "<strong>y", "<code>z"):
        assert tag not in html
    assert "&lt;b&gt;x&lt;/b&gt; ![i](http://example.org) **y** `z` &amp;amp;" in html
    assert "<li>1. one</li>" in html
    assert "<li>- two</li>" in html
