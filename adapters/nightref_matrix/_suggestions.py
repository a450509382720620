"""The bot's own first reactions, which are there to be tapped."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from nightref.adapter import Parcel
from nightref_matrix import _limits, _offers
from nightref_matrix._client import Client, RequestError, path
from nightref_matrix._json import Json
from nightref_matrix._pace import SendingPace


class _Reaction(NamedTuple):
    endpoint: str
    content: Json
    since: float


class Suggestions:
    """Anyone can add a reaction for themselves, so one that fails or waits too long is dropped."""

    def __init__(self, client: Client, pace: SendingPace) -> None:
        self._client = client
        self._pace = pace
        self._waiting: deque[_Reaction] = deque(maxlen=_limits.SUGGESTIONS)
        self._added = asyncio.Event()

    def add(self, parcel: Parcel, room_id: str, event_id: str) -> None:
        keys = dict.fromkeys(o.reaction for o in parcel.offers if o.suggested and o.reaction)
        for place, key in enumerate(keys):
            endpoint = path("rooms", room_id, "send", _offers.REACTION, f"{parcel.id}.{place}")
            content = _offers.reaction_to(event_id, key)
            self._waiting.append(_Reaction(endpoint, content, time.monotonic()))
            self._added.set()

    async def run(self) -> None:
        while await self._added.wait():
            self._added.clear()
            while self._waiting:
                await self._pace.until_spare()
                endpoint, content, since = reaction = self._waiting.popleft()
                if time.monotonic() - since > _limits.SUGGESTION_SECONDS:
                    continue
                put = partial(self._client.request, "PUT", endpoint, content, patient=False)
                with suppress(RequestError):
                    if not await self._pace.passes(put):
                        self._waiting.appendleft(reaction)
