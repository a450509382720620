"""Rows that a transaction holds until its end behave as if each had been written at once."""

from contextlib import suppress

import pytest

from nightref._engine.runner import APOLOGY
from nightref._state.parts import Row
from nightref._store import Store
from nightref._store.campaigns import Campaigns
from tests.core.operating.rig import configure
from tests.support.tables import Tables


@pytest.fixture
def store(url, tmp_path):
    with configure(tmp_path, url).open_database(writer=True) as database:
        store = Store(database)
        with database.transaction():
            store.campaigns.create("Lodge", "tally", None)
        yield store


def save(store, key, text):
    store.campaigns.save_parts(1, [Row(key, "", text)])


def parts(store):
    return {key: text for key, _, text in store.campaigns.parts(1)}


def test_the_last_change_of_a_row_stands(store):
    with store.database.transaction():
        for key, text in [("a", "1"), ("b", None), ("a", None), ("b", "2"), ("b", "3")]:
            save(store, key, text)
    assert parts(store) == {"b": "3"}


@pytest.mark.parametrize("then", ["nothing", "reads", "writes"])
def test_a_failed_attempt_takes_back_its_own_rows_and_no_others(store, then):
    with store.database.transaction():
        with store.database.attempt():
            save(store, "a", "1")
        with suppress(ZeroDivisionError), store.database.attempt():
            save(store, "a", "2")
            assert store.journal.push_revision(1, {}, counts=True) == 1
            if then == "reads":
                assert parts(store) == {"a": "2"}
            elif then == "writes":
                store.campaigns.set_rules(1, "other", None)
            save(store, "b", "2")
            raise ZeroDivisionError
        assert store.journal.top_of_history(1) == (0, 0, False)
        save(store, "c", "3")
    assert parts(store) == {"a": "1", "c": "3"}
    assert store.campaigns.heading(1).ruleset == "tally"


def test_a_bad_row_that_is_passed_over_still_keeps_nothing(store):
    with pytest.raises(UnicodeError), store.database.transaction():
        save(store, "a", "1")
        with suppress(UnicodeError), store.database.attempt():
            save(store, "b", "\ud800")
            parts(store)
    assert parts(store) == {}


@pytest.mark.parametrize("fault", ["row", "read"])
async def test_what_the_store_rejects_fails_only_its_own_command(start, url, fault, monkeypatch):
    running = await start(url)
    await (wire := running.wire).open_table("#a", "#b")
    save_parts = Campaigns.save_parts

    def spoiled(self, campaign, rows):
        if campaign == 2 and fault == "read":
            running.database.run("SELECT nonsense FROM fact")
        save_parts(self, campaign, [Row("a", "", "\ud800")] if campaign == 2 else rows)

    monkeypatch.setattr(Campaigns, "save_parts", spoiled)
    for text, room in [("!add owl", "#a"), ("!add bat", "#b"), ("!add moth", "#a")]:
        wire.say(text, room)
    await running.settled()
    assert wire.lines() == ["added owl as 1.", "added moth as 2."]
    assert wire.lines("#b") == [str(APOLOGY)]


def test_an_ordinary_command_reads_nothing_and_needs_no_savepoint():
    tables, statements = Tables().lodge(), []
    for _ in range(2):
        statements.clear()
        tables.say("ida", "!roll 2d10")
        tables.say("ida", "!check escape", dice=[3, 4])
        with tables.store.database.transaction():
            tables.store.campaigns.set_due(1, None)
        tables.store.database.connection.raw.set_trace_callback(statements.append)
    verbs = {statement.split()[0] for statement in statements}
    assert verbs == {"BEGIN", "INSERT", "UPDATE", "DELETE", "COMMIT"}
