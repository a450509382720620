import asyncio

import pytest
from aiohttp import web

from nightref.adapter import File, Span, Unreachable


async def test_answers_are_quiet_notices_and_only_a_mention_notifies(bot, ida):
    room = await bot.room_with(ida, preset="public_chat")
    await ida.api(
        "PUT", "rooms", room, "state", "m.room.power_levels", body={"users": {bot.id: 100}}
    )
    await bot.send(Span("Ida", "bold"), f" @room {ida.id}", room=room)
    await bot.send(Span("Ida", "mention", ida.id), ", roll.", room=room)
    answer, nudge = await ida.hears(room, "@room"), await ida.hears(room, "roll")
    assert (answer["msgtype"], answer["m.mentions"]) == ("m.notice", {})
    assert answer["formatted_body"].startswith("<strong>Ida</strong>")
    assert nudge["formatted_body"] == f'<a href="https://matrix.to/#/{ida.id}">Ida</a>, roll.'
    async with asyncio.timeout(60):
        while not (notified := (await ida.api("GET", "notifications"))["notifications"]):
            await ida.sync(0.1)
    assert [each["event"]["content"]["body"] for each in notified] == ["Ida, roll."]


async def test_a_parcel_whose_answer_was_lost_is_not_doubled_after_a_restart(bot, ida, proxy):
    room = await bot.room_with(ida, encrypted=True)

    async def lose_the_answer(request):
        await proxy.forward(request)
        return web.Response(status=502)

    proxy.rules["/send/"] = lose_the_answer
    with pytest.raises(Unreachable):
        await bot.send("Once.", room=room, id="parcel")
    proxy.rules.clear()
    await bot.restart()
    await bot.send("Once.", room=room, id="parcel")
    await bot.send("Done.", room=room)
    await ida.hears(room, "Done.")
    assert [message["body"] for message in ida.messages(room)] == ["Once.", "Done."]


@pytest.mark.slow
async def test_a_limited_account_sends_short_answers_first_and_chatter_last(bot, ida, proxy):
    rooms = [await bot.room_with(ida) for _ in range(3)]
    order = []

    async def limit(request):
        if proxy.count("/send/") <= 4:
            body = {"errcode": "M_LIMIT_EXCEEDED"}
            return web.json_response(body, status=429, headers={"Retry-After": "1"})
        order.append((await request.json())["body"][:5])
        return await proxy.forward(request)

    proxy.rules["/send/"] = limit
    await asyncio.gather(
        bot.send("talk", room=rooms[0], chatter=True),
        bot.send("long " * 200, room=rooms[1]),
        bot.send("short", room=rooms[2]),
    )
    assert order == ["short", "long ", "talk"]


@pytest.mark.parametrize("encrypted", [False, True], ids=["plain", "encrypted"])
async def test_files_and_overlong_text_are_uploaded(bot, ida, encrypted):
    room = await bot.room_with(ida, encrypted=encrypted)
    await bot.send("The chronicle.", room=room, file=File("lodge.md", b"# Lodge", "text/markdown"))
    sent = await ida.hears(room, "The chronicle.")
    assert (sent["msgtype"], sent["filename"], "url" in sent) == (
        "m.file",
        "lodge.md",
        not encrypted,
    )
    assert await ida.download(sent) == b"# Lodge"
    await bot.send("x" * 41_000, room=room)
    assert (await ida.hears(room, "xxx"))["msgtype"] == "m.notice"
    long = "The log\n" + "🎲" * 5_000
    await bot.send(long, room=room, file=File("both.md", b"both"))
    assert await ida.download(await ida.hears(room, "The log")) == long.encode()
    assert await ida.download(await ida.hears(room, "both.md")) == b"both"


async def test_what_the_server_will_never_take_does_not_block_the_room(bot, ida):
    room = await bot.room_with(ida)
    await bot.send("The export.", room=room, file=File("huge.json", bytes(2_200_000)))
    assert "would not take huge.json" in (await ida.hears(room, "The export."))["body"]
    await bot.send("In no thread.", room=room, thread=f"{room} $gone")
    assert "m.relates_to" not in await ida.hears(room, "In no thread.")


async def test_an_answer_that_goes_as_a_file_uncovers_no_spoiler(bot, ida):
    room, rest = await bot.room_with(ida), "\n" + "🎲" * 5_000
    await bot.send("It was ", Span("the butler", "spoiler"), rest, room=room)
    sent = await ida.hears(room, "It was")
    assert "butler" not in str(sent)
    assert await ida.download(sent) == f"It was [spoiler]{rest}".encode()
