"""Telling a table, once, that its commands are waiting for the store.

Silence would have players type them again, and each copy would count when the store came back.
"""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

from nightref._bot.writer import Hearing
from nightref._engine.addressing import Place, letter_to
from nightref._engine.posts import read_post
from nightref._spans import Span
from nightref._store.database import StoreFailure
from nightref._store.rooms import DEFAULT_PREFIX

if TYPE_CHECKING:
    from nightref._bot.bot import Bot

QUIET_SECONDS = 3.0
NOTICE = "I cannot save just now. Commands are waiting, and I will answer them in order once I can."


async def tell_of_outages(bot: "Bot") -> None:
    loop = asyncio.get_running_loop()
    told: set[tuple[int, str | None, str | None]] = set()
    read = 0
    while True:
        await asyncio.sleep(QUIET_SECONDS / 6)
        since = bot.writer.failing_since
        if since is None or loop.time() - since < QUIET_SECONDS:
            told, read = set(), 0
            continue
        waiting = list(bot.writer.unheard())
        for hearing in waiting[read:]:
            message = hearing.message
            account = message.sender.id if message.room is None else None
            place = Place(hearing.network, message.room, account, message.thread)
            if place[:3] not in told and _holds_a_command(bot, hearing):
                told.add(place[:3])
                # As chatter, which alone is sent without being stored.
                bot.outbox.add([letter_to(place, [Span(NOTICE)], bot.now(), chatter=True)])
        read = len(waiting)


def _holds_a_command(bot: "Bot", hearing: Hearing) -> bool:
    prefix = DEFAULT_PREFIX
    with suppress(StoreFailure):
        if room := bot.store.rooms.find(hearing.network, hearing.message.room or ""):
            prefix = room.prefix
    post = read_post(hearing.message, prefix)
    return bool(post.commands or post.inline_rolls)
