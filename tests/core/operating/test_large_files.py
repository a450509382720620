"""A large file waits in the store in pieces, and the quota counts, on either kind of database."""

from nightref.adapter import File
from tests.core.operating.rig import Wire
from tests.support.irc import until
from tests.support.pictures import png

MAP = File("map.png", png(size=2_500_000))


class WithFiles(Wire):
    takes_files = True


def pieces(running):
    return running.database.value("SELECT count(*) FROM enclosure")


async def test_it_outlasts_a_restart_and_then_leaves_the_store(start, url):
    running = await start(url, adapter=WithFiles)
    await running.wire.open_table()
    await running.wire.say("!handout new map", file=MAP)
    await running.settled()
    running.wire.dead.add("gm")
    await running.wire.say("!scenario save")
    first = await until(lambda: next((p.file for p in running.wire.tries if p.file), None))
    await running.bot.writer.submit(lambda run: run.services.store.purge())
    assert pieces(running) == 3
    await running.abort()
    running = await start(url, adapter=WithFiles)
    assert await until(lambda: [p.file for p in running.wire.parcels if p.file]) == [first]
    assert MAP.content in first.content
    await running.settled()
    await running.wire.say("!campaign delete Lodge confirm")
    for table in ("enclosure", "image", "campaign"):
        await until(lambda table=table: not running.database.all(f"SELECT 1 FROM {table}"))


async def test_the_quota_is_the_configured_one(start, url):
    running = await start(url, adapter=WithFiles)
    assert running.bot.engine.services.quota.megabytes == 500
    running.bot.engine.services.quota.megabytes = 2
    await running.wire.open_table()
    running.wire.say("!handout new map", file=MAP)
    await running.wire.hears("I keep 2 MB for each person", "gm")
