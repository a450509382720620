"""What the outbox keeps for a place that cannot be reached, and what it holds in memory."""

import asyncio
import gc
import random
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from nightref._engine.addressing import Place, letter_to
from nightref._runtime import outbox
from nightref._runtime.backlog import MAX_STUCK, MAX_STUCK_FILES
from nightref._store.mail import Letter
from nightref.adapter import File, Span, Unreachable, plain_text
from tests.core.operating.rig import Wire
from tests.saved_data.make import FOLDER
from tests.support.irc import until

DAY = 86_400
ROOM, IDA = Place(1, "#a", None), Place(1, None, "ida")


def post(running, place, texts, *, cause=None, whisper=False, file=None):
    def job(run):
        for text in texts:
            letter = letter_to(place, [Span(text)], run.now, file=file)
            letter.parcel = replace(letter.parcel, cause=cause)
            letter.recipient = "Ida" if whisper else ""
            run.queue(letter)

    return running.bot.writer.submit(job)


def numbered(word, count, first=0):
    return [f"{word} {n}" for n in range(first, first + count)]


def dropped(count):
    return f"I dropped {count:,} messages that I could not deliver here. !log has the changes."


def rows(running):
    return running.database.value("SELECT count(*) FROM outbox")


def letters_in_memory():
    gc.collect()
    return sum(type(thing) is Letter for thing in gc.get_objects())


async def stick(running, place):
    running.wire.dead.add(place.room or place.account)
    await post(running, place, ["first"])
    await until(lambda: running.bot.outbox.is_stuck(*place[:3]))


async def revive(running):
    await until(lambda: not running.bot.writer.waiting)
    running.wire.dead.clear()
    running.wire.host.wake()
    await running.settled()


class DeadRoom(Wire):
    def __init__(self, config, host):
        super().__init__(config, host)
        self.dead.add("#a")


async def test_a_dead_room_keeps_its_newest_and_is_told_once_even_across_a_restart(start, url):
    first = await start(url)
    await stick(first, ROOM)
    await post(first, ROOM, numbered("post", 700))
    await until(lambda: rows(first) == MAX_STUCK + 1)
    await first.abort()

    again = await start(url, adapter=DeadRoom)
    await until(lambda: again.bot.outbox.is_stuck(1, "#a", None))
    await post(again, ROOM, numbered("post", 50, 700))
    await revive(again)
    assert again.wire.lines() == [dropped(651), *numbered("post", 100, 650)]
    assert not again.bot.outbox.is_stuck(1, "#a", None)
    assert rows(again) == 0


async def test_repeats_give_way_first_and_whispers_last(start):
    running = await start()
    await stick(running, IDA)
    await post(running, IDA, numbered("whisper", 30), whisper=True)
    await post(running, IDA, numbered("answer", 80))
    await post(running, IDA, ["light the candles"] * 500)
    await revive(running)
    assert running.wire.lines("ida") == [
        dropped(511),
        *numbered("whisper", 30),
        *numbered("answer", 69, 11),
        "light the candles",
    ]


@pytest.mark.parametrize("whisper", [False, True])
async def test_one_persons_flood_pushes_out_nobody_elses_letters(start, whisper):
    running = await start()
    await stick(running, IDA)
    await post(running, IDA, numbered("secret", 20), cause="gm")
    await post(running, IDA, numbered("spam", 900), cause="troll", whisper=whisper)
    await revive(running)
    assert set(numbered("secret", 20)) < set(running.wire.lines("ida"))
    assert {parcel.cause for parcel in running.wire.parcels} >= {"gm", "troll"}


async def test_a_room_that_can_be_reached_loses_nothing_in_a_burst(start, url):
    running = await start(url)
    await post(running, ROOM, numbered("post", 450))
    await running.settled()
    assert running.wire.lines() == numbered("post", 450)


async def test_a_room_that_only_creeps_is_bounded_too(start):
    running, before = await start(), letters_in_memory()
    running.wire.stuck.add("#a")
    await post(running, ROOM, ["first"])
    await until(lambda: running.wire.tries)
    running.bot.skipped += 60
    await post(running, ROOM, numbered("post", 300))
    assert letters_in_memory() - before == 1
    assert not running.bot.outbox.is_stuck(1, "#a", None)
    running.bot.skipped += outbox.LATE_SECONDS
    await post(running, ROOM, ["last"])
    await until(lambda: rows(running) == MAX_STUCK + 2)
    running.wire.stuck.clear()
    await running.settled()
    assert running.wire.lines() == ["first", dropped(201), *numbered("post", 99, 201), "last"]


async def test_stuck_queues_hold_no_letter_file_or_task(start):
    running, before = await start(), letters_in_memory()
    tasks = len(asyncio.all_tasks())
    places = [Place(1, f"#{n}", None) for n in range(150)]
    running.wire.dead.update(place.room for place in places)
    for place in places:
        post(running, place, numbered("post", 3))
    files = [File(f"{n}.md", bytes([n]) * 100_000) for n in range(5)]
    for file in files:
        await post(running, places[0], [file.name], file=file)
    await until(lambda: all(running.bot.outbox.is_stuck(*place[:3]) for place in places))
    await until(lambda: len(asyncio.all_tasks()) <= tasks and letters_in_memory() == before)
    await revive(running)
    assert all(running.wire.lines(place.room) == numbered("post", 3) for place in places[1:])
    assert [p.file for p in running.wire.parcels if p.file] == files[-MAX_STUCK_FILES:]
    assert dropped(2) in running.wire.lines("#0")


async def test_a_network_that_is_down_or_gone_is_stuck_and_bounded(start, monkeypatch):
    class Offline(Wire):
        connected = False

    running = await start(adapter=Offline)
    box = running.bot.outbox
    await post(running, ROOM, numbered("post", 150))
    assert (box.is_stuck(1, "#a", None), rows(running)) == (False, 150)
    monkeypatch.setattr(outbox, "OFFLINE_SECONDS", 0)
    await until(lambda: rows(running) == MAX_STUCK + 1)
    assert box.is_stuck(1, "#quiet", None)
    assert running.wire.tries == []
    running.wire.connected = True
    await running.settled()
    assert running.wire.lines() == [dropped(50), *numbered("post", 100, 50)]
    assert not box.is_stuck(1, "#quiet", None)

    await running.bot.writer.submit(
        lambda run: run.services.store.rooms.register([("x", "y", None)])
    )
    await post(running, Place(2, "#a", None), numbered("post", 150))
    await until(lambda: rows(running) == MAX_STUCK + 1)
    assert box.is_stuck(2, "#a", None)
    # A week ends the letters, and another their notice.
    for left in (1, 0):
        running.bot.skipped += 7.1 * DAY
        await running.bot.tidy()
        await until(lambda left=left: rows(running) == box.waiting == left)


async def test_a_backlog_of_format_1_is_cut_down_at_the_start(start, tmp_path):
    (tmp_path / "data").mkdir()
    shutil.copy(FOLDER / "format-1/nightref.db", tmp_path / "data")
    with closing(sqlite3.connect(tmp_path / "data/nightref.db")) as old, old:
        old.execute("UPDATE network SET kind = 'wire', name = 'home' WHERE id = 1")
        old.execute("UPDATE campaign SET due = NULL")
        old.execute("DELETE FROM outbox")
        old.executemany(
            "INSERT INTO outbox (network_id, room, time, body)"
            " VALUES (1, '#a', 1000 * (strftime('%s') - 3600), ?)",
            [(f'["t{n}",[["post {n}","plain",null]],null,null,null,""]',) for n in range(2000)],
        )
    running = await start()
    await running.settled()
    assert running.wire.lines() == [dropped(1900), *numbered("post", 100, 1900)]


HARMS = ["body = 'x'", "body = '[1, 2]'", """body = '["t",[["x","odd"]],null,null,null,""]'"""]
SQLITE_HARMS = ["body = CAST(x'fffe' AS TEXT)", "time = 'noon'", "body = zeroblob(50000)"]


async def test_rows_that_cannot_be_read_are_set_aside_and_counted(start, url, caplog):
    harms = HARMS + ([] if url else SQLITE_HARMS)
    first = await start(url)
    await stick(first, ROOM)
    await post(first, ROOM, numbered("post", len(harms) + 1))
    for id, harm in enumerate(harms, 2):
        first.database.run(f"UPDATE outbox SET {harm} WHERE id = ?", id)
    assert first.bot.store.mail.unreadable() == len(harms)
    await first.abort()

    again = await start(url)
    await again.settled()
    assert again.wire.lines() == ["first", f"post {len(harms)}"]
    assert again.bot.store.mail.unreadable() == len(harms)
    assert caplog.text.count("has been set aside") == len(harms)
    again.bot.skipped += 8 * DAY
    await again.bot.tidy()
    assert rows(again) == 0


class Strict(Wire):
    """It confirms late, and refuses the messages that `refuses` picks."""

    def refuses(self, text):
        return "darn" in text

    async def send(self, parcel):
        self.tries.append(parcel)
        receipt = asyncio.Future()
        if self.refuses(plain_text(parcel.spans)):
            receipt.get_loop().call_soon(receipt.set_exception, Unreachable())
        else:
            self.parcels.append(parcel)
            receipt.get_loop().call_soon(receipt.set_result, None)
        return receipt


async def test_a_message_that_is_always_refused_does_not_silence_its_room(start, monkeypatch):
    monkeypatch.setattr(outbox, "retry_delay", lambda failures: DAY if failures > 2 else 0)
    running = await start(adapter=Strict)
    await post(running, ROOM, ["darn"])
    await until(lambda: len(running.wire.tries) == 4)
    for text in numbered("post", 4):
        await post(running, ROOM, [text])
        await running.wire.hears(text)
    await running.settled()
    assert sum("I dropped 1 message" in line for line in running.wire.lines()) == 1
    assert len(running.wire.lines()) == 5


async def test_a_room_that_refuses_all_gets_few_tries_and_then_all_in_order(start, monkeypatch):
    monkeypatch.setattr(outbox, "retry_delay", lambda failures: DAY if failures > 9 else 0)
    running = await start(adapter=Strict)
    wire = running.wire
    wire.refuses = lambda _: True
    await post(running, ROOM, numbered("post", 20))
    await until(lambda: len(wire.tries) == 20 + 2 + 2 * 8)
    wire.refuses = lambda _: False
    await revive(running)
    assert wire.lines() == numbered("post", 20)


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(3))
async def test_through_random_trouble_each_letter_arrives_once_or_is_counted(
    start, monkeypatch, seed
):
    chance = random.Random(seed)

    class Moody(Strict):
        def refuses(self, _):
            return chance.random() < 0.1

        async def send(self, parcel):
            for _ in range(chance.randrange(4)):
                await asyncio.sleep(0)
            if parcel.account in self.dead or chance.random() < 0.05:
                raise Unreachable
            if parcel.account != "c":
                return await super().send(parcel)
            return self.parcels.append(parcel)

    monkeypatch.setattr(outbox, "retry_delay", lambda failures: 0)
    running, posted = await start(adapter=Moody), 0
    places = [Place(1, None, account) for account in "abc"]
    for _ in range(150):
        place, other = chance.sample(places, 2)
        count = chance.choice([1, 1, 2, 5, 60])
        stored = post(running, place, numbered("post", count, posted))
        posted += count
        if chance.random() < 0.1:
            running.wire.dead ^= {other.account}
        if chance.random() < 0.1:
            running.bot.writer.submit(lambda run, m=(other, place): run.outcome.moved.append(m))
        if chance.random() < 0.7:
            await stored
    await revive(running)
    text = "\n".join(plain_text(parcel.spans) for parcel in running.wire.parcels)
    arrived = re.findall(r"post \d+", text)
    lost = [int(count.replace(",", "")) for count in re.findall(r"dropped (\S+)", text)]
    assert len(set(arrived)) == len(arrived) == posted - sum(lost)
    assert rows(running) == 0
