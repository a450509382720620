"""SIGKILL at random moments under load. Forking an interpreter that is ready keeps it cheap.

The network is a file, which gets a line for each message that the bot hands over.
"""

import asyncio
import itertools
import json
import os
import random
import re
import time
from collections import Counter

from nightref._runtime.service import Service
from nightref._state.parts import Parts
from nightref._store import Store
from nightref.adapter import Unreachable, plain_text
from tests.core.operating.rig import Running, Wire, configure
from tests.support.forks import CONTEXT
from tests.support.irc import until

ROOMS = ["#a", "#b", "#c"]
_ANSWER = re.compile(r"(added|rang) (\w+) as (\d+)\.")
_SECRET = re.compile(r"secret\d+x\d+[abc]")


def _live(data, url, life, record):
    """Play until killed. A word that starts with m has an id, and comes again in the next life.

    One that starts with t sets a timer. In one life of seven, Ida cannot be reached at first.
    """
    out = os.open(record, os.O_WRONLY | os.O_APPEND)

    class Busy(Wire):
        async def run(self):
            if life % 7 == 3:
                self.dead.add("ida")
            for n in itertools.count():
                for room in ROOMS:
                    mark, again = f"{life}x{n}{room[1]}", f"m{life - 1}x{n}{room[1]}"
                    self.say(f"!add {again}", room, id=again)
                    self.say(f"!add i{mark}", room)
                    self.say(f"!add t{mark} ms={(10, 100)[n % 2]}", room)
                    self.say(f"!whisper ida secret{mark}", room)
                    stored = self.say(f"!add m{mark}", room, id=f"m{mark}")
                await stored
                if n == 1:
                    self.dead.clear()
                    self.host.wake()
                while n and service.bot.outbox.waiting > 30:
                    await asyncio.sleep(0)

        async def send(self, parcel):
            if parcel.account in self.dead:
                raise Unreachable
            os.write(out, f"{json.dumps(_line(parcel))}\n".encode())

    service = Service(configure(data, url, adapter=Busy))
    asyncio.run(service.run())


def _line(parcel):
    return [parcel.id, parcel.room or parcel.account, plain_text(parcel.spans)]


def _tail(path, start):
    with path.open("rb") as file:
        file.seek(start)
        return file.read()


def _kill_often(data, url, record, kills, longest):
    chance = random.Random(8)
    for life in range(kills):
        size, deadline = record.stat().st_size, time.monotonic() + 120
        process = CONTEXT.Process(target=_live, args=(data, url, life, record))
        process.start()
        try:
            # One in ten dies while it is still starting. One in four lives to whisper, however
            # little a busy machine does in the time that follows.
            sign = f"secret{life}x" if life % 4 == 1 else f"added i{life}x"
            while life % 10 and sign.encode() not in _tail(record, size):
                assert process.is_alive()
                assert time.monotonic() < deadline
                time.sleep(0.002)
            time.sleep(chance.uniform(0, longest))
            assert process.is_alive()
        finally:
            process.kill()
            process.join()


async def kill_and_check(folder, url, kills, longest):
    """Kill the bot up to `longest` seconds into each life. Give the counts of what was checked."""
    config, record = configure(folder / "data", url), folder / "sent"
    first = await Running(config).playing()
    await first.wire.open_table(*ROOMS)
    for room in ROOMS:
        await first.wire.ask("!roll d6", room, "ida")
    await first.stop()
    record.touch()
    _kill_often(config.data, url, record, kills, longest)

    last = await Running(config).playing()
    await until(lambda: last.bot.store.campaigns.next_due() is None)
    await last.settled()
    await last.stop()
    sent = [json.loads(line) for line in record.read_text().splitlines()]
    sent += map(_line, last.wire.parcels)
    # A message can be sent again, but then it is the same one, under the same id.
    once = list(dict.fromkeys(map(tuple, sent)))
    assert len({id for id, _, _ in once}) == len(once)
    assert len(sent) - len(once) <= kills * len({place for _, place, _ in once})
    counts = Counter(messages=len(once), repeats=len(sent) - len(once))

    def said(place):
        return " ".join(text for _, where, text in once if where == place)

    with config.open_database(writer=False) as database:
        database.verify()
        store = Store(database)
        for campaign, room in enumerate(ROOMS, 1):
            told = _ANSWER.findall(said(room))
            journal = json.dumps([entry.body for entry in store.journal.oldest_first(campaign)])
            assert told == _ANSWER.findall(journal)
            state = Parts(store.campaigns.parts(campaign)).plain("game/state")
            words = {}
            for kind, total in (("added", state["added"]), ("rang", state["rung"])):
                words[kind] = [word for what, word, _ in told if what == kind]
                assert [int(n) for what, _, n in told if what == kind] == [*range(1, total + 1)]
                assert len(set(words[kind])) == total
            assert set(words["rang"]) == {word for word in words["added"] if word[0] == "t"}
            whispered = [word for word in _SECRET.findall(said("ida")) if word[-1] == room[1]]
            assert whispered == list(dict.fromkeys(_SECRET.findall(journal)))
            assert not _SECRET.search(said(room))
            counts.update(commands=state["added"], timers=state["rung"], whispers=len(whispered))
    return counts
