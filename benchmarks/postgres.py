"""The same commands on SQLite and on PostgreSQL, each syncing every commit to the same disk.

The whole bot runs in this process, with a network that takes no time, over 50 rooms.
Run it from the checkout, on Linux: python -m benchmarks.postgres
It exits 1 if PostgreSQL has less than half of SQLite's rate.
"""

import asyncio
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.bots import machine
from benchmarks.scale import ORDINARY, PLAYERS, opening, running
from tests.support.postgres import PostgresServer

ROOMS = [f"#table{n}" for n in range(50)]
ROUNDS = 40
GOAL = 0.5


async def seconds_for(network, rooms, command):
    started = time.perf_counter()
    await network.play((room, "Ida", command) for room in rooms)
    return time.perf_counter() - started


async def compare(folder, url):
    async with running(folder / "a") as (_, sqlite), running(folder / "b", url) as (_, postgres):
        for network in (sqlite, postgres):
            for room in ROOMS:
                await network.play(opening(room, PLAYERS))
        print(f"{machine()}\n{'':40}{'SQLite':>12}{'PostgreSQL':>12}{'ratio':>12}")
        met = True
        for command in ORDINARY:
            for title, rooms in ((f"{command}, a second", ROOMS), ("  alone, ms", ROOMS[:1])):
                rounds = [
                    [await seconds_for(network, rooms, command) for network in (sqlite, postgres)]
                    for _ in range(ROUNDS)
                ]
                times = map(median, zip(*rounds, strict=True))
                figures = [len(rooms) / t if rooms is ROOMS else 1000 * t for t in times]
                figures.append(figures[1] / figures[0])
                met &= rooms is not ROOMS or figures[2] >= GOAL
                print(f"{title:40}" + "".join(f"{figure:12,.2f}" for figure in figures))
    return met


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, PostgresServer(fsync=True) as server:
        sys.exit(not asyncio.run(compare(Path(name), server.new_database())))
