"""Joining and leaving rooms, apart from the sync so that a slow join holds nobody up."""

import asyncio
import json
import time
from contextlib import suppress

from nightref.adapter import Host
from nightref_matrix._client import Client, RequestError, log, path
from nightref_matrix._config import MatrixConfig
from nightref_matrix._ids import server_of
from nightref_matrix._json import Json, list_at, text_at, value_at
from nightref_matrix._room import MEMBER, Room
from nightref_matrix._rooms import Rooms

_GIVE_UP_SECONDS = 24 * 3600
_LONGEST_PAUSE = 300


class Doors:
    """Answers invitations and follows upgrades. Each comes only once, so they are stored."""

    def __init__(self, client: Client, rooms: Rooms, config: MatrixConfig, host: Host) -> None:
        self._client = client
        self._rooms = rooms
        self._config = config
        self._host = host
        self._key = f"invitations {client.user}"
        self._invitations: dict[str, Json] = json.loads(host.recall(self._key) or "{}")
        self._leaving: dict[str, str] = {}
        self._work = asyncio.Event()

    def invited(self, room_id: str, invitation: Json) -> None:
        for event in list_at(invitation, "invite_state", "events"):
            if (text_at(event, "type"), text_at(event, "state_key")) == (MEMBER, self._client.user):
                direct = value_at(event, "content", "is_direct") is True
                self._note(room_id, text_at(event, "sender"), direct=direct)

    def upgraded(self, room: Room) -> None:
        """Try the successor's door. If it is shut, an invitation will be accepted later."""
        new = room.successor
        if new.startswith("!") and not self._rooms.get(new) and new not in self._invitations:
            self._note(new, room.upgraded_by, direct=False)

    def review(self, room: Room) -> None:
        """Leave a private chat that is over, or that its guest has opened to others."""
        partner = room.partner
        if partner and room.memberships.get(partner) in ("leave", "ban"):
            self._leaving[room.id] = "This chat is over."
        elif not partner and self._rooms.is_guests(room):
            self._leaving[room.id] = "This is no longer a private chat."
        else:
            return
        self._work.set()

    async def run(self) -> None:
        pause = 1
        while True:
            self._work.clear()
            # Rooms first: being in one may be what earns someone a private chat.
            for room_id, invitation in sorted(
                self._invitations.items(), key=lambda item: item[1]["direct"]
            ):
                await self._try(room_id, invitation)
            for room_id, reason in list(self._leaving.items()):
                with suppress(RequestError):
                    await self._rooms.leave(room_id, reason)
                    del self._leaving[room_id]
            unfinished = self._invitations or self._leaving
            pause = min(pause * 2, _LONGEST_PAUSE) if unfinished else 1
            with suppress(TimeoutError):
                async with asyncio.timeout(pause if unfinished else None):
                    await self._work.wait()

    def _note(self, room_id: str, inviter: str, *, direct: bool) -> None:
        self._invitations[room_id] = {"by": inviter, "direct": direct, "at": time.time()}
        self._save()
        self._work.set()

    def _save(self) -> None:
        self._host.remember(self._key, json.dumps(self._invitations) if self._invitations else None)

    async def _try(self, room_id: str, invitation: Json) -> None:
        try:
            await self._answer(room_id, invitation["by"], invitation["direct"])
        except RequestError as error:
            log.warning("Could not join %s: %s", room_id, error)
            if not error.final and time.time() < invitation["at"] + _GIVE_UP_SECONDS:
                return
        if self._invitations.get(room_id) is invitation:
            del self._invitations[room_id]
            self._save()

    async def _answer(self, room_id: str, inviter: str, direct: bool) -> None:
        welcome = self._config.welcomes(inviter, self._client.user, self._host.operators)
        if self._rooms.get(room_id):
            return
        if old := self._rooms.replaced_by(room_id):
            if old.partner:
                self._rooms.mark_direct(room_id, guest=self._rooms.is_guests(old))
        elif direct and (welcome or self._rooms.shared_with(inviter)):
            self._rooms.mark_direct(room_id, guest=not welcome)
        elif not welcome:
            log.info("Declined %s: %s is not in `invites_from`.", room_id, inviter)
            await self._rooms.leave(room_id, "My operator has not allowed invitations from you.")
            return
        via = dict.fromkeys(("via", "server_name"), server_of(inviter))
        await self._client.request("POST", path("join", room_id), {}, query=via, seconds=300)
        await self._rooms.fetch(room_id)
        log.info("Joined %s at the invitation of %s.", room_id, inviter)
