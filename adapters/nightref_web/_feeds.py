"""Keeping pages fresh. However many read a link or roll at its table, one drawing serves them."""

import asyncio
import time
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass

from nightref.pages import Link, Page, Pages
from nightref_web._drawing import regions_of

REST_SECONDS = 0.25
"""The least time between two drawings for one link."""
MAX_IDLE_FEEDS = 32


@dataclass(frozen=True)
class Drawing:
    page: Page
    regions: dict[str, str]
    """The HTML of each part that can change, by its element's id."""


class Feed:
    """One link's page."""

    def __init__(self, pages: Pages, token: str, link: Link) -> None:
        self.token = token
        self.link = link
        self.changes = 0
        self.users = 0
        self._pages = pages
        self._changed = asyncio.Event()
        self._turn = asyncio.Lock()
        self._drawing: Drawing | None = None
        self._drawn = -1
        self._rested = 0.0

    def touch(self) -> None:
        self.changes += 1
        self._changed.set()
        self._changed = asyncio.Event()

    async def wait(self, seen: int, seconds: float) -> None:
        """Until there are more changes than `seen`, or time is up."""
        if self.changes == seen:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), seconds)

    async def current(self) -> Drawing | None:
        """The page with every change so far, or None if the link is gone."""
        wanted = self.changes
        async with self._turn:
            if self._drawn < wanted:
                await asyncio.sleep(max(0, self._rested - time.monotonic()))
                changes, started = self.changes, time.monotonic()
                page = await self._pages.read(self.token)
                self._drawing = Drawing(page, regions_of(page)) if page else None
                self._drawn, now = changes, time.monotonic()
                # A page that is slow to draw rests for longer, to leave the game its share.
                self._rested = now + max(REST_SECONDS, 2 * (now - started))
            return self._drawing


class Feeds:
    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        self._feeds: dict[str, Feed] = {}
        pages.watch(self._touch)

    def of(self, token: str) -> Feed | None:
        """A token's feed, if it opens anything now. One with `users` is never dropped."""
        link, feed = self._pages.find(token), self._feeds.pop(token, None)
        if link is None:
            if feed:
                feed.touch()
            return None
        for idle in [key for key, kept in self._feeds.items() if not kept.users][:-MAX_IDLE_FEEDS]:
            del self._feeds[idle]
        return self._feeds.setdefault(token, feed or Feed(self._pages, token, link))

    def _touch(self, campaigns: Set[int]) -> None:
        for feed in self._feeds.values():
            if feed.link.campaign in campaigns:
                feed.touch()
