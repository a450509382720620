"""nightref beside Sopel 8, in turn on one ngIRCd, with a campaign in each of 50 channels.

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
    joined, started = client.sees_join(bot.nick, CHANNELS), time.perf_counter()
    bot.start()
    try:
        await joined
        yield time.perf_counter() - started
    except BaseException:
        print((bot.folder / "log").read_text(), file=sys.stderr)
        raise
    finally:
        await asyncio.to_thread(bot.stop)


async def seat_everyone(server, ida):
    """Then all but Ida leave, so that the server has as much to pass on for either bot."""
    gm = await LoadClient.connect(server, "gm", CHANNELS)
    await gm.everywhere(CHANNELS, "!campaign new Lodge dead-of-night", "Lodge")
    await gm.everywhere(CHANNELS, "!scene start The cellar", "cellar")
    gm.close()
    for name in OTHER_PLAYERS:
        player = await LoadClient.connect(server, name.lower(), CHANNELS)
        await player.everywhere(CHANNELS, f"!char new {name} escape=7", f"{name}")
        player.close()
    await ida.everywhere(CHANNELS, "!char new Ida escape=7", "Ida")


async def measure(bot, client, count):
    async with running(bot, client) as seconds:

        async def rate(command, answer):
            await client.drive(CHANNELS, command, answer, count // 10, at_once=len(CHANNELS))
            return (await client.drive(CHANNELS, command, answer, count, at_once=len(CHANNELS)))[1]

        # Both bots first ask the server who is in each channel.
        await client.everywhere(CHANNELS, bot.roll, "= ")
        figures = {"join": seconds, "rolls": await rate(bot.roll, "= ")}
        delays, _ = await client.drive(CHANNELS, bot.roll, "= ", count // 5, at_once=1)
        figures["delay"] = 1000 * median(delays)
        if isinstance(bot, Nightref):
            figures["checks"] = await rate("!check escape", " vs ")
        return figures | {"memory": resident_mib(bot.process.pid)}


async def compare(folder, options):
    with Ngircd(folder / "ngircd") as server:
        venvs = options.venvs or folder / "venvs"
        sopel = Sopel(folder / "sopel", server, CHANNELS, venvs)
        nightref = Nightref(folder / "nightref", server, CHANNELS, venvs)
        client = await LoadClient.connect(server, "ida", CHANNELS)
        async with running(nightref, client):
            await seat_everyone(server, client)
        rounds = {nightref: [], sopel: []}
        for _ in range(options.rounds):
            for bot, figures in rounds.items():
                figures.append(await measure(bot, client, options.count))
        client.close()
    return [{key: median(r[key] for r in runs) for key in runs[0]} for runs in rounds.values()]


def report(ours, theirs, sync):
    rows = [
        ("Rolls a second", ours["rolls"], theirs["rolls"], ">=", 2),
        ("Median delay, ms (Sopel's plus a sync)", ours["delay"], theirs["delay"] + sync, "<=", 1),
        ("Checks a second (Sopel's rolls)", ours["checks"], theirs["rolls"], ">=", 1),
        ("Memory, MiB", ours["memory"], theirs["memory"], "<=", 1.5),
        ("Seconds to join", ours["join"], theirs["join"], "<=", 3),
    ]
    print(f"{machine(PYTHON)}; a disk sync takes {sync:.2f} ms; {SOPEL}")
    print(f"{'':40}{'nightref':>10}{'Sopel':>10}{'ratio':>8}  goal")
    verdicts = []
    for name, mine, other, sense, goal in rows:
        ratio = mine / other
        verdicts.append(met := ratio >= goal if sense == ">=" else ratio <= goal)
        verdict = "met" if met else "MISSED"
        print(f"{name:40}{mine:10,.2f}{other:10,.2f}{ratio:8.2f}  {sense} {goal:<4}{verdict}")
    return all(verdicts)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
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
