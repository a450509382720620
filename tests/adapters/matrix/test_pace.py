import asyncio
import secrets

import pytest
from aiohttp import web

from nightref.adapter import Parcel, Span, Unreachable
from nightref_matrix._client import RateLimited
from nightref_matrix._pace import SendingPace


async def test_under_a_limit_causes_alternate_then_listings_then_chatter():
    pace, sent, allowance = SendingPace(), [], [0]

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

            await pace.send(attempt, name, yields)

    await asyncio.gather(
        room("chat", 1, 120), room("long", 1, 30), room("a", 3, 0), room("b", 2, 0)
    )
    assert sent == ["a0", "b0", "a1", "b1", "a2", "long0", "chat0"]


async def test_a_send_that_is_cancelled_in_the_queue_gives_up_its_place():
    pace, limited, sent = SendingPace(), asyncio.Event(), []

    async def never():
        limit = RateLimited("slow down", 429)
        limit.seconds = 0.001
        limited.set()
        raise limit

    async def passes():
        sent.append("second")

    first = asyncio.create_task(pace.send(never, "a", 0))
    await limited.wait()
    second = asyncio.create_task(pace.send(passes, "b", 0))
    first.cancel()
    await asyncio.wait_for(second, 30)
    assert sent == ["second"]


@pytest.mark.slow
async def test_one_persons_many_rooms_get_one_share(bot, ida, proxy):
    rooms = [await bot.room_with(ida) for _ in range(5)]
    order = []

    async def limit(request):
        if proxy.count("/send/") <= len(rooms):
            body = {"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 300}
            return web.json_response(body, status=429)
        order.append((await request.json())["body"])
        return await proxy.forward(request)

    async def bystander():
        await bot.until(lambda: proxy.count("/send/") >= 4)
        for _ in range(2):
            await bot.send("roll", room=rooms[0], cause="bram")

    proxy.rules["/send/"] = limit
    flood = [bot.send("post", room=room, cause="ida") for room in rooms[1:]]
    await asyncio.gather(*flood, bystander())
    assert order[:2].count("roll") == 1
    assert (order.count("post"), order[-1]) == (4, "post")


async def test_a_listing_makes_way_and_a_card_passes_other_rooms(bot, ida, proxy):
    rooms = [await bot.room_with(ida) for _ in range(2)]
    order, limited = [], True

    async def limit(request):
        if limited:
            body = {"errcode": "M_LIMIT_EXCEEDED", "retry_after_ms": 300}
            return web.json_response(body, status=429)
        order.append((await request.json())["body"])
        return await proxy.forward(request)

    def parcel(text, room, urgency):
        return Parcel(secrets.token_hex(), room, None, (Span(text),), urgency=urgency)

    proxy.rules["/send/"] = limit
    listing = parcel("log", rooms[0], "listing")
    waiting = asyncio.create_task(bot.adapter.send(listing))
    roll = asyncio.create_task(bot.adapter.send(parcel("roll", rooms[1], "answer")))
    await bot.until(lambda: proxy.count("/send/") >= 3)
    bot.adapter.make_way(listing, "card")
    with pytest.raises(Unreachable):
        await waiting
    card = asyncio.create_task(bot.adapter.send(parcel("card", rooms[0], "card")))
    tries = proxy.count("/send/")
    await bot.until(lambda: proxy.count("/send/") >= tries + 2)
    limited = False
    await asyncio.gather(card, roll)
    await bot.adapter.send(listing)
    assert order == ["card", "roll", "log"]
