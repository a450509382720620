"""Whether a command costs the same, and memory stays level, as the store grows.

The whole bot runs in this process, on SQLite on disk, with a network that takes no time.
Run it from the checkout, on Linux: python -m benchmarks.scale
It exits 1 if a goal is missed.
"""

import argparse
import asyncio
import itertools
import random
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median

from benchmarks.bots import machine, resident_mib
from nightref._runtime.bot import Bot
from nightref._runtime.config import BotSettings, Config, NetworkConfig
from nightref._store import Store
from nightref._store.sqlite import FILE_NAME
from nightref.adapter import Account, Adapter, Message, Model, plain_text
from tests.support.irc import until

ORDINARY = ["!roll 2d10+5", "!check escape"]
TIMED = [*ORDINARY, "!status", "!log"]
PLAYERS = ["Ida", "Bram", "Cora", "Dara", "Eben", "Faye"]
AT_ONCE = 50


class Loopback(Adapter):
    Config = Model

    async def run(self):
        await asyncio.Future()

    async def send(self, parcel):
        if parcel.room:
            self._answered(parcel)
        (receipt := asyncio.Future()).set_result(None)
        return receipt

    async def play(self, commands):
        """Say each (room, person, text), some at a time, and wait for all the answers."""
        commands = iter(commands)
        while batch := list(itertools.islice(commands, AT_ONCE)):
            self._owed, self._done = len(batch), asyncio.Future()
            for room, who, text in batch:
                stored = self.host.hear(Message(Account(f"{who}{room}", who), room, text))
            await asyncio.wait_for(self._done, 60)
            await stored

    def _answered(self, parcel):
        text = plain_text(parcel.spans)
        if parcel.refused or "a bug" in text:
            self._done.set_exception(RuntimeError(text))
        # Answers that had to wait are merged. A few of the opening's have seams of their own.
        self._owed -= 1 + sum(span.style == "seam" for span in parcel.spans)
        if self._owed <= 0 and not self._done.done():
            self._done.set_result(None)


@asynccontextmanager
async def running(folder, url=None):
    network = NetworkConfig("loopback", "home", Loopback, Model())
    config = Config(folder, BotSettings(database=url, limits={"commands_per_minute": 0}), [network])
    with config.open_database(writer=True) as database:
        bot = Bot(config, Store(database))
        playing = asyncio.create_task(bot.run())
        try:
            yield database, *bot.adapters.values()
        finally:
            bot.stop()
            await playing


def opening(room, players):
    yield room, "gm", "!campaign new Lodge dead-of-night"
    for name in players:
        yield room, name, f"!char new {name} escape=7"


async def copy(database, folder):
    await until(lambda: not database.value("SELECT count(*) FROM outbox"))
    folder.mkdir()
    database.back_up(folder / FILE_NAME)


async def cost_ratios(small, large, rooms):
    """The two stores take turns, so that the machine's moods fall on both alike."""
    chance = random.Random(1)
    async with running(small) as (_, first), running(large) as (_, second):
        for command in TIMED:
            times = [], []
            for _ in range(400):
                for network, count, taken in zip((first, second), rooms, times, strict=True):
                    started = time.perf_counter()
                    await network.play([(f"#{chance.randrange(count)}", "Ida", command)])
                    taken.append(time.perf_counter() - started)
            yield command, *(1000 * median(taken) for taken in times)


async def one_long_campaign(folder, commands):
    """Give the memory at each tenth of the way, and the bytes that each ordinary command adds."""

    def size():
        pages = database.value("PRAGMA page_count") - database.value("PRAGMA freelist_count")
        return pages * database.value("PRAGMA page_size")

    turns = itertools.cycle([("#0", who, text) for who in PLAYERS for text in ORDINARY])
    memory, growth = [], {}
    async with running(folder / "long") as (database, network):
        await network.play(opening("#0", PLAYERS))
        for twentieth in range(1, 21):
            await network.play(itertools.islice(turns, commands // 20))
            if twentieth in (1, 10):
                await copy(database, folder / f"entries-{twentieth}")
            memory.append(resident_mib())
        for command in ORDINARY:
            before = size()
            await network.play([("#0", "Ida", command)] * 2000)
            growth[command] = (size() - before) / 2000
    return memory[1::2], growth


async def many_campaigns(folder, campaigns):
    async with running(folder / "many") as (database, network):
        for room in range(0, campaigns, campaigns // 10):
            rooms = range(room, room + campaigns // 10)
            await network.play(line for n in rooms for line in opening(f"#{n}", PLAYERS[:1]))
            if room == 0:
                await copy(database, folder / "few")


async def measure(folder, fraction):
    commands, campaigns = round(10_000 * fraction) * 20, round(1000 * fraction) * 10
    memory, growth = await one_long_campaign(folder, commands)
    yield f"MiB after {commands // 10:,} and {commands:,} commands", memory[0], memory[-1], 1.1
    for command, added in growth.items():
        yield f"Bytes allowed and stored for {command}", 1000, added, 1
    pair = folder / "entries-1", folder / "entries-10"
    sizes = f"{commands // 20:,} and {commands // 2:,}"
    async for command, small, large in cost_ratios(*pair, (1, 1)):
        yield (
            f"{command}, ms at {sizes} entries",
            small,
            large,
            1.2,
        )
    await many_campaigns(folder, campaigns)
    rooms = campaigns // 10, campaigns
    async for command, small, large in cost_ratios(folder / "few", folder / "many", rooms):
        yield f"{command}, ms at {rooms[0]:,} and {rooms[1]:,} campaigns", small, large, 1.2


async def report(measure, parent=None):
    """Print each (name, base, figure, goal) that is measured in a temporary folder."""
    print(machine())
    verdicts = []
    with tempfile.TemporaryDirectory(prefix="nightref-benchmark-", dir=parent) as folder:
        async for name, base, figure, goal in measure(Path(folder)):
            verdicts.append(figure / base <= goal)
            verdict = f"<= {goal:<4}{'met' if verdicts[-1] else 'MISSED'}"
            print(
                f"{name:56}{base:10,.2f}{figure:10,.2f}{figure / base:7.2f}  {verdict}", flush=True
            )
    return all(verdicts)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fraction", type=float, default=1, help="of each size, for a quick look")
    parser.add_argument("--folder", help="work here, if the temporary folder is not on a disk")
    options = parser.parse_args()
    return await report(lambda folder: measure(folder, options.fraction), options.folder)


if __name__ == "__main__":
    sys.exit(not asyncio.run(main()))
