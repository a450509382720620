import asyncio

from nightref_matrix._client import RateLimited
from nightref_matrix._turns import Turns


async def test_under_a_limit_rooms_take_turns_then_listings_then_chatter():
    turns, sent, allowance = Turns(), [], [0]

    async def room(name, count, yields):
        for number in range(count):

            async def attempt(label=f"{name}{number}"):
                await asyncio.sleep(0)
                allowance[0] += 1
                if allowance[0] <= 5 or allowance[0] % 2:
                    limit = RateLimited("slow down", 429)
                    limit.seconds = 0.001
                    raise limit
                sent.append(label)

            await turns.take(attempt, yields=yields)

    await asyncio.gather(
        room("chat", 1, 120), room("long", 1, 30), room("a", 3, 0), room("b", 2, 0)
    )
    assert sent == ["a0", "b0", "a1", "b1", "a2", "long0", "chat0"]


async def test_a_send_that_is_cancelled_in_the_queue_gives_up_its_place():
    turns, limited, sent = Turns(), asyncio.Event(), []

    async def never():
        limit = RateLimited("slow down", 429)
        limit.seconds = 0.001
        limited.set()
        raise limit

    async def passes():
        sent.append("second")

    first = asyncio.create_task(turns.take(never, yields=0))
    await limited.wait()
    second = asyncio.create_task(turns.take(passes, yields=0))
    first.cancel()
    await asyncio.wait_for(second, 30)
    assert sent == ["second"]
