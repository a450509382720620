"""How long a roll waits in one channel while another is sent a 40-line listing.

The bot keeps its default pacing, on InspIRCd with stock flood limits and no fake lag, which drops
a client that talks too fast. Run it from the checkout: python -m benchmarks.irc_pacing
"""

import asyncio
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.support.irc import IrcClient
from tests.support.irc_servers import Inspircd
from tests.support.processes import BotProcess

LINES = 40
TARGET_SECONDS = 2.0


async def listing(reader, channel):
    """Ask for long answers, one after another, until they have come to LINES lines."""
    while (before := len(reader.heard(channel))) < LINES:
        reader.say(channel, "!help")
        reader.say(channel, "!rules")
        reader.say(channel, "!roll 1d1+998")
        while "= 999" not in " ".join(reader.heard(channel)[before:]):
            await reader.hears(channel)


async def measure(server):
    reader, roller = await asyncio.gather(
        IrcClient.connect(server, "reader", "#library"),
        IrcClient.connect(server, "roller", "#table"),
    )
    section = server.section("#library", "#table", lines_per_second=1)
    bot = BotProcess(server.folder / "bot", section)
    bot.start()
    try:
        await roller.sees_bot_join("#table")
        await reader.ask("#library", "!campaign new Library dead-of-night")
        began = time.monotonic()
        reading = asyncio.create_task(listing(reader, "#library"))
        pauses, delays = random.Random(0), []
        while not reading.done():
            await asyncio.sleep(pauses.uniform(2, 4))
            asked = time.monotonic()
            roller.say("#table", "!roll 2d10+5")
            await roller.hears("#table", "= ")
            delays.append(time.monotonic() - asked)
        await reading
        lines, seconds = len(reader.heard("#library")), time.monotonic() - began
    finally:
        bot.kill()
        reader.close()
        roller.close()
    print(f"listing: {lines} lines in {seconds:.0f} s")
    print(
        f"{len(delays)} rolls: median {statistics.median(delays):.2f} s, worst {max(delays):.2f} s"
    )
    return max(delays)


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Inspircd(Path(folder), services=False, stock_limits=True) as server,
    ):
        return 0 if asyncio.run(measure(server)) <= TARGET_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
