"""Whether memory depends on what waits in the outbox for places that cannot be reached.

Each case is a fresh process that runs the whole bot on SQLite, with a network that takes no time.
It plays in one room while the rest are dead, and gives its peak resident memory.
Run it from the checkout, on Linux: python -m benchmarks.backlog
It exits 1 if a goal is missed.
"""

import asyncio
import multiprocessing
import re
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

from benchmarks.bots import ROOT, machine
from benchmarks.scale import Loopback, opening
from nightref._engine.addressing import Place, letter_to
from nightref._runtime.bot import Bot
from nightref._runtime.config import BotSettings, Config, NetworkConfig
from nightref._store import Store
from nightref._store.sqlite import FILE_NAME, SqliteFile
from nightref.adapter import File, Model, Span, Unreachable
from tests.support.irc import until

A_MINUTE = 200
A_DAY = A_MINUTE * 24 * 60
GOAL = 1.2
CASES = {
    "Nothing waiting": {},
    "A day's backlog for one room, found at the start": {"stored": A_DAY},
    "The same, in a store of format 1": {"stored": A_DAY, "old": True},
    "The same, written while the bot runs": {"written": A_DAY},
    "The same, found at the start for 10,000 rooms": {"stored": A_DAY, "rooms": 10_000},
    "A file of 1 MB for each of 300 rooms": {"stored": 300, "rooms": 300, "file": 1_000_000},
}


class MostlyDead(Loopback):
    async def send(self, parcel):
        if (parcel.room or "").startswith("#dead"):
            raise Unreachable
        return await super().send(parcel)


def configure(folder):
    network = NetworkConfig("loopback", "home", MostlyDead, Model())
    return Config(folder, BotSettings(limits={"commands_per_minute": 0}), [network])


def reminder(n, rooms, now, file=None):
    text = f"Reminder #{n % A_MINUTE}: the lights fail, and something stirs in the cellar."
    return letter_to(Place(1, f"#dead{n % rooms}", None), [Span(text)], now, file=file)


def prepare(folder, stored=0, rooms=1, file=0, old=False, **_):
    """Fill the outbox directly, as a release without a bound left it."""
    config, now = configure(folder), time.time()
    attached = File("export.json", bytes(file)) if file else None
    if old:
        shutil.copy(ROOT / "tests/saved_data/format-1" / FILE_NAME, folder)
    opened = closing(SqliteFile(folder / FILE_NAME)) if old else config.open_database(writer=True)
    with opened as database, database.transaction():
        database.run("UPDATE network SET kind = 'loopback', name = 'home' WHERE id = 1")
        database.run("UPDATE campaign SET due = NULL")
        database.run("DELETE FROM outbox")
        store = Store(database)
        store.rooms.register([config.networks[0].identity])
        for n in range(stored):
            store.mail.queue(reminder(n, rooms, now - 60 * (stored - n) / A_MINUTE, attached))


async def play(folder, stored=0, written=0, rooms=1, **_):
    config, started = configure(folder), time.monotonic()
    with config.open_database(writer=True) as database:
        bot = Bot(config, Store(database))
        playing = asyncio.create_task(bot.run())
        (network,) = bot.adapters.values()
        await network.play(opening("#live", ["Ida"]))
        first_answer = time.monotonic() - started
        for first in range(0, written, A_MINUTE):
            letters = [reminder(first + n, rooms, bot.now()) for n in range(A_MINUTE)]
            await bot.writer.submit(lambda run, letters=letters: run.queue(*letters))
        await network.play([("#live", "Ida", "!roll 2d10+5")] * 20_000)
        await until(lambda: not (bot.writer.waiting or bot.outbox.busy), 600)
        dead = [(1, f"#dead{n}", None) for n in range(rooms if stored or written else 0)]
        assert all(bot.outbox.is_stuck(*place) for place in dead)
        left = database.value("SELECT count(*) FROM outbox")
        bot.stop()
        await playing
    peak = re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]
    return int(peak) / 1024, left, first_answer


def measure(folder, case):
    return asyncio.run(play(folder, **case))


def main():
    print(machine())
    print(f"{'':50}{'Peak MiB':>9}{'Ratio':>7}{'Rows left':>11}{'First answer':>14}")
    peaks = []
    for name, case in CASES.items():
        with (
            tempfile.TemporaryDirectory(prefix="nightref-backlog-") as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh,
        ):
            prepare(Path(folder), **case)
            peak, left, wait = fresh.submit(measure, Path(folder), case).result()
        peaks.append(peak)
        verdict = "" if peak <= GOAL * peaks[0] else "  MISSED"
        figures = f"{peak:9.1f}{peak / peaks[0]:7.2f}{left:11,}{wait:12.2f} s"
        print(f"{name:50}{figures}{verdict}", flush=True)
    return max(peaks) <= GOAL * peaks[0]


if __name__ == "__main__":
    sys.exit(not main())
