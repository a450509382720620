"""SIGKILL at random moments under load. Forking an interpreter that is ready keeps it cheap."""

import asyncio
import itertools
import json
import multiprocessing
import os
import random
import re
import time

from nightref._bot.service import Service
from nightref._store import Store
from nightref.adapter import plain_text
from tests.core.operating.rig import Wire, configure
from tests.support.irc import until

KILLS = 100
ROOMS = ["#a", "#b", "#c"]
_ANSWER = re.compile(r"(added|rang) (\w+) as (\d+)\.")


def live(data, url, life, record):
    """Play until killed. A word that starts with m has an id, and comes again in the next life."""
    out = os.open(record, os.O_WRONLY | os.O_APPEND)

    class Busy(Wire):
        async def run(self):
            for n in itertools.count():
                for room in ROOMS:
                    again = f"m{life - 1}x{n}{room[1]}"
                    self.say(f"!add {again}", room, id=again)
                    self.say(f"!add i{life}x{n}{room[1]} ms={100 * (n == 0)}", room)
                    word = f"m{life}x{n}{room[1]}"
                    stored = self.say(f"!add {word}", room, id=word)
                await stored
                while service.bot.outbox.waiting > 12:
                    await asyncio.sleep(0)

        async def send(self, parcel):
            os.write(
                out, f"{json.dumps([parcel.id, parcel.room, plain_text(parcel.spans)])}\n".encode()
            )

    service = Service(configure(data, url, adapter=Busy))
    asyncio.run(service.run())


def tail(path, start):
    with path.open("rb") as file:
        file.seek(start)
        return file.read()


def kill_often(data, url, record):
    chance = random.Random(8)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["pytest", "psycopg", "nightref._bot.lease", "tests.core.operating.test_kills"]
    )
    for life in range(KILLS):
        size, deadline = record.stat().st_size, time.monotonic() + 60
        process = context.Process(target=live, args=(data, url, life, record))
        process.start()
        try:
            # One in ten dies while it is still starting.
            while life % 10 and f"added i{life}x".encode() not in tail(record, size):
                assert process.is_alive()
                assert time.monotonic() < deadline
                time.sleep(0.002)
            time.sleep(chance.uniform(0, 0.04))
            assert process.is_alive()
        finally:
            process.kill()
            process.join()


async def test_every_announced_change_is_kept_and_none_counts_twice(start, url, tmp_path):
    first = await start(url)
    await first.wire.open_table(*ROOMS)
    await first.stop()
    record = tmp_path / "sent"
    record.touch()
    kill_often(tmp_path / "data", url, record)

    last = await start(url)
    await until(lambda: last.bot.store.campaigns.next_due() is None)
    await last.stop()
    sent = [json.loads(line) for line in record.read_text().splitlines()]
    sent += [[p.id, p.room, plain_text(p.spans)] for p in last.wire.parcels]
    # A message can be sent again, but then it is the same one, under the same id.
    once = list(dict.fromkeys(map(tuple, sent)))
    assert len({id for id, _, _ in once}) == len(once)
    assert len(sent) - len(once) <= KILLS * len(ROOMS)

    config = last.service.config
    with config.open_database(writer=False) as database:
        database.verify()
        store = Store(database)
        for campaign, room in enumerate(ROOMS, 1):
            told = _ANSWER.findall(" ".join(text for _, where, text in once if where == room))
            journal = [entry.body for entry in store.journal.oldest_first(campaign)]
            assert told == _ANSWER.findall(json.dumps(journal))
            state = json.loads(store.campaigns.documents(campaign)[1])["state"]
            words = {}
            for kind, total in (("added", state["added"]), ("rang", state["rung"])):
                words[kind] = [word for what, word, _ in told if what == kind]
                assert [int(n) for what, _, n in told if what == kind] == [*range(1, total + 1)]
                assert len(set(words[kind])) == total
            assert set(words["rang"]) == {w for w in words["added"] if re.match(r"i\d+x0", w)}
            assert state["rung"] >= KILLS // 2
