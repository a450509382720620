"""Live updates, and what they may cost."""

import asyncio
import socket
from types import SimpleNamespace

import pytest

from nightref.adapter import Account, Message
from nightref_web import _feeds, _streams
from tests.adapters.web.rig import event
from tests.support.irc import DEADLINE


async def opened(http, url):
    """A stream, once there is room for it."""
    async with asyncio.timeout(DEADLINE):
        while (stream := await http.get(url)).status != 200:
            await asyncio.sleep(0.02)
    return stream


async def test_a_stream_begins_with_everything_then_carries_only_what_differs(table, http):
    stream = await http.get(f"{(await table.links())[0]}/live")
    assert {"heading", "tracks", "sheets", "story", "log"} <= set(await event(stream))
    await table.say("ida: !roll 1d6")
    assert set(await event(stream)) == {"latest", "log"}


async def test_many_readers_and_a_burst_of_rolls_share_few_readings(table, http, monkeypatch):
    link, _ = await table.links()
    pages, readings = table.web.host.pages, []
    read = pages.read
    monkeypatch.setattr(pages, "read", lambda token: readings.append(token) or read(token))
    streams = await asyncio.gather(*(http.get(f"{link}/live") for _ in range(30)))
    await asyncio.gather(*map(event, streams), *(http.get(link) for _ in range(10)))
    assert len(readings) == 1
    for number in range(100):
        await table.chat.host.hear(Message(Account("ida", "ida"), "#", f"!roll 1d1+{number}"))
    for stream in streams:
        while "= 100" not in (await event(stream))["log"]:
            pass
    assert len(readings) < 50


async def test_past_the_limit_a_stream_is_refused_until_one_closes(table, http, monkeypatch):
    monkeypatch.setattr(_streams, "MAX_STREAMS_FOR_A_LINK", 2)
    monkeypatch.setattr(_streams, "MAX_STREAMS", 3)
    players, gms = [f"{link}/live" for link in await table.links()]
    responses = [await http.get(url) for url in (players, players, players, gms, gms)]
    assert [response.status for response in responses] == [200, 200, 503, 200, 503]
    assert "the limit is 2 for a link" in await responses[2].text()
    responses[0].close()
    assert await event(await opened(http, players))


async def test_a_reader_who_takes_nothing_is_cut_off_and_holds_up_no_game(table, http, monkeypatch):
    monkeypatch.setattr(_streams, "MAX_STREAMS_FOR_A_LINK", 1)
    monkeypatch.setattr(_streams, "STALL_SECONDS", 0.2)
    monkeypatch.setattr(_feeds, "REST_SECONDS", 0)
    link, _ = await table.links()
    with socket.socket() as reader:
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        reader.connect(("127.0.0.1", table.web.config.port))
        reader.sendall(f"GET /{link[-32:]}/live HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        assert b"200 OK" in await asyncio.to_thread(reader.recv, 100)
        async with asyncio.timeout(2 * DEADLINE):
            while (await http.get(f"{link}/live")).status == 503:
                assert "notes" in (await table.say(f"ida: !note {'&' * 1000}"))["table"]


async def test_open_streams_do_not_keep_the_bot_from_stopping(table, http):
    stream = await http.get(f"{(await table.links())[0]}/live")
    await event(stream)
    await asyncio.wait_for(table.stop(), DEADLINE)
    assert not table.web.connected


async def test_drawing_takes_only_its_share_of_the_time_after_a_burst(monkeypatch):
    clock = SimpleNamespace(now=100.0, monotonic=lambda: clock.now)

    async def sleep(seconds):
        clock.now += seconds

    pace, ends = _feeds.DrawingPace(), []
    monkeypatch.setattr(_feeds, "SHARE", 0.1)
    monkeypatch.setattr(_feeds, "time", clock)
    monkeypatch.setattr(_feeds, "asyncio", SimpleNamespace(sleep=sleep))
    for _ in range(200):
        async with pace.turn():
            clock.now += 0.02
        ends.append(clock.now)
    assert ends[20] - ends[0] == pytest.approx(20 * 0.02)
    assert ends[199] - ends[99] == pytest.approx(100 * 0.02 * 10)
