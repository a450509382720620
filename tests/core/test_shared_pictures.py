"""A picture is stored once, and goes when the last campaign that has it lets go."""

import pytest

from nightref._features.archive import copying as archive
from nightref._files.pictures import key_of
from nightref._store import purging
from nightref._store.query import table_name
from nightref._store.schema import TABLES
from nightref.adapter import File
from tests.support.exports import import_into
from tests.support.pictures import png
from tests.support.stories import view
from tests.support.tables import Tables

MAP = File("map.png", png(size=100_000))


@pytest.fixture
def tables():
    tables = Tables().lodge()
    tables.say("gale", "!campaign new Woods horrors", "#woods")
    return tables


def copies(tables):
    return tables.store.database.value("SELECT count(*) FROM image")


def test_starting_a_scenario_again_stores_none_anew(tables):
    tables.whisper("gm", "handout new map", file=MAP)
    for room in ("#a", "#b"):
        tables.say("gm", "!scenario start Lodge", room)
    tables.say("gm", "!campaign delete Lodge confirm")
    assert tables.say("gm", "!handout show map", "#a").pictures == {"#a": MAP.content}
    assert copies(tables) == 1
    for room in ("#a", "#b"):
        tables.say("gm", "!campaign delete Lodge confirm", room)
    assert copies(tables) == 0


def test_forgetting_someone_erases_what_only_they_held(tables):
    tables.whisper("gale", "handout new map", file=MAP)
    for file in (MAP, File("own.png", png(1))):
        tables.say("ida", "!char portrait", file=file)
    tables.say("ida", "!forget me")
    assert (copies(tables), tables.store.pictures.rows(1)) == (1, [])
    assert tables.say("gale", "!handout show map", "#woods").pictures == {"#woods": MAP.content}


def test_nothing_tells_that_another_campaign_has_it(tables):
    def seen(tables):
        assert tables.store.pictures.read(1, key_of(MAP.content)) is None
        answers = [tables.whisper("gm", "handout new map", file=MAP), tables.say("gm", "!pictures")]
        gm = tables.store.people.person_with(tables.irc, "gm")
        return [each.text for each in answers], tables.store.tallies.of_person(gm)

    tables.whisper("gale", "handout new map", file=MAP)
    assert seen(tables) == seen(Tables().lodge())


def test_a_campaign_that_is_deleted_in_steps_is_out_of_reach_from_the_first(tables, monkeypatch):
    monkeypatch.setattr(purging, "_SECONDS", 0)
    tables.say("gm", "!story on")
    tables.say("ida", "Look", file=MAP)
    tables.say("ida", "!check escape risk")
    tables.say("ida", "!find look")
    store, database = tables.store, tables.store.database
    with database.transaction():
        tables.campaign().delete()
    assert store.journal.count(1)
    assert [heading.name for heading in store.campaigns.headings()] == ["Woods"]
    assert tables.say("ida", "!log").refused
    assert not tables.say("gm", "!campaign new Lodge pbta").refused
    store.scrub()
    for model in TABLES:
        if hasattr(model, "campaign"):
            assert not database.all(f"SELECT 1 FROM {table_name(model)} WHERE campaign_id = 1")
    assert (copies(tables), database.value("SELECT count(*) FROM campaign")) == (0, 2)


def test_an_export_that_is_written_in_pieces_imports_whole(tables):
    for n in range(3):
        tables.whisper("gm", f"handout new map{n}", file=File("a.png", png(n, size=500_000)))
    for _ in range(9):
        tables.say("ida", "!roll d6\n" * 25)
    text = archive.export(view(tables, gm=True), whole=True)
    import_into(elsewhere := Tables(), text)
    assert copies(elsewhere) == 3
    assert archive.export(view(elsewhere, gm=True), whole=True) == text
