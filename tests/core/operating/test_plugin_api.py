"""Offers and `async` answers, through the writer and the outbox."""

import asyncio

import pytest

from nightref import Plugin, Table
from nightref._features.all import FEATURES
from nightref._rules.catalog import Catalog
from tests.core.operating.rig import WithTally, tally
from tests.support.irc import until


async def test_the_game_goes_on_while_an_async_answer_waits(start, monkeypatch):
    plugin, begun, go = Plugin("slow"), asyncio.Event(), asyncio.Event()

    @plugin.command
    def ask(t: Table):
        async def work():
            begun.set()
            await go.wait()
            return "The spirits answer."

        t.reply_later(work)

    monkeypatch.setattr(WithTally, "catalog", lambda _: Catalog(FEATURES, extra=[tally, plugin]))
    wire = (await start()).wire
    await wire.open_table()
    await wire.say("!ask")
    await until(begun.is_set)
    assert await wire.ask("!add owl") == "added owl as 1."
    assert "= 1" in await wire.ask("!roll d1")
    go.set()
    await wire.hears("The spirits answer.")


@pytest.mark.parametrize("trouble", ["restart", "merge"])
async def test_offers_outlast_a(trouble, start):
    running = await start()
    running.wire.dead.add("#a")
    await running.wire.say("!campaign new Lodge dead-of-night")
    for who in ("ida", "bram"):
        await running.wire.say(f"!char new {who}", who=who)
        await running.wire.say(f"!call {who} escape")
    await running.wire.say("!claim cliche", who="ida")
    if trouble == "restart":
        await running.abort()
        running = await start()
    wire = running.wire
    wire.dead.clear()
    wire.host.wake()
    await wire.hears("!approve")
    assert trouble == "restart" or len(wire.parcels[-1].offers) > 2
    offers = [offer for parcel in wire.parcels for offer in parcel.offers]
    assert [offer.label for offer in offers] == ["Roll", "Roll", "Approve", "Deny"]
    await wire.say("", who="bram", offer=offers[1].id)
    await wire.hears("bram rolls Escape")
    await wire.say("", offer=offers[2].id)
    await wire.hears("Approved for ida")
