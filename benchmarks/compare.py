"""nightref beside Sopel 8 and its own last release, in turn on one ngIRCd, over 50 channels.

Run it from the checkout, on Linux: python -m benchmarks.compare
Each figure is the median of the rounds. It exits 1 if a goal is missed.
"""

import argparse
import asyncio
import os
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median

from benchmarks.bots import PYTHON, SOPEL, Nightref, Sopel, machine, resident_mib
from benchmarks.load import LoadClient
from tests.support.irc_servers import Ngircd

CHANNELS = [f"#table{n}" for n in range(50)]
FILE_GAME_CHANNELS = [f"#dust{n}" for n in range(50)]
ALL_CHANNELS = CHANNELS + FILE_GAME_CHANNELS
BASELINE = "5f0faf6"
GAINS = {"rolls": 1.6, "checks": 1.9, "called checks": 1.9, "file checks": 1.9}
OTHER_PLAYERS = ["Bram", "Cora", "Dara", "Eben", "Faye"]


def sync_ms(folder):
    """What it costs to make one small write durable, where the store is."""
    times = []
    with (folder / "sync").open("wb", buffering=0) as file:
        for _ in range(200):
            started = time.perf_counter()
            file.write(bytes(4096))
            os.fdatasync(file.fileno())
            times.append(time.perf_counter() - started)
    return 1000 * median(times)


@asynccontextmanager
async def running(bot, client):
    """Gives the seconds from the bot's launch until it was in every channel."""
    joined, started = client.sees_join(bot.nick, ALL_CHANNELS), time.perf_counter()
    bot.start()
    try:
        await joined
        yield time.perf_counter() - started
    except BaseException:
        print((bot.folder / "log").read_text(), file=sys.stderr)
        raise
    finally:
        await asyncio.to_thread(bot.stop)


async def seat_everyone(server, ida, channels, game, sheet):
    """Ida is the GM too. The others leave, so that the server passes on as much for any bot."""
    await ida.everywhere(channels, f"!campaign new Lodge {game}", "Lodge")
    await ida.everywhere(channels, "!scene start The cellar", "cellar")
    for name in OTHER_PLAYERS:
        player = await LoadClient.connect(server, name.lower(), channels)
        await player.everywhere(channels, f"!char new {name} {sheet}", f"{name}")
        player.close()
    await ida.everywhere(channels, f"!char new Ida {sheet}", "Ida")


async def called_checks(client, count):
    """Each is the first answer to a call of all six. The calls themselves are not timed."""
    seconds, rounds = 0, count // len(CHANNELS)
    for _ in range(rounds):
        await client.everywhere(CHANNELS, "!call all escape", "calls for")
        started = time.perf_counter()
        await client.everywhere(CHANNELS, "!check", " vs ")
        seconds += time.perf_counter() - started
    return rounds * len(CHANNELS) / seconds


async def measure(bot, client, count):
    async with running(bot, client) as seconds:

        async def rate(command, answer, channels=CHANNELS):
            await client.drive(channels, command, answer, count // 10, at_once=len(channels))
            return (await client.drive(channels, command, answer, count, at_once=len(channels)))[1]

        # Each bot first asks the server who is in each channel.
        await client.everywhere(ALL_CHANNELS, bot.roll, "= ")
        figures = {"join": seconds, "rolls": await rate(bot.roll, "= ")}
        delays, _ = await client.drive(CHANNELS, bot.roll, "= ", count // 5, at_once=1)
        figures["delay"] = 1000 * median(delays)
        if isinstance(bot, Nightref):
            figures["checks"] = await rate("!check escape", " vs ")
            figures["file checks"] = await rate("!check cool", "= ", FILE_GAME_CHANNELS)
            figures["called checks"] = await called_checks(client, count // 4)
            await client.everywhere(CHANNELS, "!call cancel", "is off")
        return figures | {"memory": resident_mib(bot.process.pid)}


async def compare(folder, options):
    with Ngircd(folder / "ngircd") as server:
        venvs = options.venvs or folder / "venvs"
        ours = Nightref(folder / "nightref", server, ALL_CHANNELS, venvs)
        earlier = Nightref(folder / "earlier", server, ALL_CHANNELS, venvs, BASELINE)
        sopel = Sopel(folder / "sopel", server, ALL_CHANNELS, venvs)
        client = await LoadClient.connect(server, "ida", ALL_CHANNELS)
        for bot in (ours, earlier):
            async with running(bot, client):
                await seat_everyone(server, client, CHANNELS, "dead-of-night", "escape=7")
                await seat_everyone(server, client, FILE_GAME_CHANNELS, "pbta", "cool=1")
        rounds = {ours: [], earlier: [], sopel: []}
        for _ in range(options.rounds):
            for bot, figures in rounds.items():
                figures.append(await measure(bot, client, options.count))
        client.close()
    return [{key: median(r[key] for r in runs) for key in runs[0]} for runs in rounds.values()]


def report(ours, earlier, sopel, sync):
    rows = [
        ("Rolls a second", ours["rolls"], sopel["rolls"], ">=", 2.7),
        ("Median delay, ms (Sopel's plus a sync)", ours["delay"], sopel["delay"] + sync, "<=", 1),
        ("Checks a second (Sopel's rolls)", ours["checks"], sopel["rolls"], ">=", 1.3),
        ("Memory, MiB", ours["memory"], sopel["memory"], "<=", 1.5),
        ("Seconds to join", ours["join"], sopel["join"], "<=", 3),
        *(
            (f"{kind.capitalize()}, against {BASELINE}", ours[kind], earlier[kind], ">=", goal)
            for kind, goal in GAINS.items()
        ),
    ]
    print(f"{machine(PYTHON)}; a disk sync takes {sync:.2f} ms; {SOPEL}")
    print(f"{'':40}{'nightref':>10}{'other':>10}{'ratio':>8}  goal")
    verdicts = []
    for name, mine, other, sense, goal in rows:
        ratio = mine / other
        verdicts.append(met := ratio >= goal if sense == ">=" else ratio <= goal)
        verdict = "met" if met else "MISSED"
        print(f"{name:40}{mine:10,.2f}{other:10,.2f}{ratio:8.2f}  {sense} {goal:<4}{verdict}")
    return all(verdicts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--count", type=int, default=5000, help="commands for each rate")
    parser.add_argument("--venvs", type=lambda text: Path(text).absolute(), help="keep them here")
    parser.add_argument("--folder", help="work here, if the temporary folder is not on a disk")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="nightref-compare-", dir=options.folder) as name:
        folder = Path(name).absolute()
        folder.chmod(0o755)
        return report(*asyncio.run(compare(folder, options)), sync_ms(folder))


if __name__ == "__main__":
    sys.exit(not main())
