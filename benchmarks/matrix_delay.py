"""The delay of a roll on Matrix, beside that of a bare matrix-nio echo bot on the same Synapse.

    python -m benchmarks.matrix_delay [ROUNDS]

One player asks each bot in turn, and times from sending the command to reading the answer.
"""

import asyncio
import logging
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path

import nio

from tests.support.matrix import Player
from tests.support.processes import BotProcess
from tests.support.synapse import Synapse

COMMAND = "!roll 2d10+5"
WARM_UP = 10
logging.getLogger("nio").setLevel(logging.ERROR)


def echo_bot(url, user, folder):
    async def main():
        client = nio.AsyncClient(url, user.id, store_path=folder)
        client.restore_login(user.id, user.device, user.token)

        async def join(room, _):
            await client.join(room.room_id)

        async def echo(room, event):
            content = {"msgtype": "m.notice", "body": f"{event.body} = 1"}
            await client.room_send(
                room.room_id, "m.room.message", content, ignore_unverified_devices=True
            )

        client.add_event_callback(join, nio.InviteMemberEvent)
        client.add_event_callback(echo, nio.RoomMessageText)
        await client.sync_forever(30_000)

    asyncio.run(main())


async def delay(player, room):
    await player.sync()
    await asyncio.sleep(0.05)  # lets the last exchange die down
    start = time.perf_counter()
    content = {"msgtype": "m.text", "body": COMMAND}
    await player.client.room_send(room, "m.room.message", content, ignore_unverified_devices=True)
    await player.hears(room, "= ")
    return (time.perf_counter() - start) * 1000


async def compare(synapse, ours, theirs, rounds):
    async with Player(synapse, "Ida") as ida:
        for encrypted in (False, True):
            rooms = [await ida.create_room(bot.id, encrypted=encrypted) for bot in (ours, theirs)]
            for room, bot in zip(rooms, (ours, theirs), strict=True):
                await ida.sees(room, bot.id)
            await ida.ask(rooms[0], "!campaign new Lodge dead-of-night", "Lodge")
            times = {room: [] for room in rooms}
            for number in range(WARM_UP + rounds):
                for room in rooms if number % 2 else rooms[::-1]:
                    times[room].append(await delay(ida, room))
            nightref, echo = (statistics.median(times[room][WARM_UP:]) for room in rooms)
            print(
                f"{'encrypted' if encrypted else 'plain':9}  nightref {nightref:5.1f} ms  "
                f"echo bot {echo:5.1f} ms  ratio {nightref / echo:.2f}  (medians of {rounds})"
            )


def main(rounds):
    with tempfile.TemporaryDirectory() as folder, Synapse(Path(folder, "synapse")) as synapse:
        ours, theirs = synapse.register("Nightref"), synapse.register("Echo")
        config = f"{synapse.section(ours)}[limits]\ncommands_per_minute = 0\n"
        bot = BotProcess(Path(folder, "bot"), config)
        echo = multiprocessing.Process(target=echo_bot, args=(synapse.url, theirs, folder))
        bot.start()
        echo.start()
        try:
            asyncio.run(compare(synapse, ours, theirs, rounds))
        finally:
            bot.kill()
            echo.kill()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
