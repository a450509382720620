"""Joining and leaving rooms, apart from the sync so that a slow join holds nobody up."""

import asyncio
import json
import time
from contextlib import suppress

from nightref.adapter import Host
from nightref_matrix import _limits
from nightref_matrix._client import Client, RequestError, log, path
from nightref_matrix._config import MatrixConfig
from nightref_matrix._ids import server_of
from nightref_matrix._json import Json, list_at, text_at, value_at
from nightref_matrix._room import MEMBER, Room
from nightref_matrix._rooms import Rooms

_GIVE_UP_SECONDS = 24 * 3600
# Another server hands an invitation over before it stores it, and until then refuses the join.
_STORED_WITHIN_SECONDS = 30
_LONGEST_PAUSE = 300

_NOT_ALLOWED = "My operator has not allowed invitations from you."
_TOLD_TO_LEAVE = "My operator has told me to leave."


def stay_out(host: Host, room_id: str) -> None:
    """Store an operator's word to leave a room. Only a new invitation takes it back."""
    host.remember(f"left {room_id}", "1")


class Invitations:
    """Answers invitations and follows upgrades. Each comes only once, so they are stored."""

    def __init__(self, client: Client, rooms: Rooms, config: MatrixConfig, host: Host) -> None:
        self._client = client
        self._rooms = rooms
        self._config = config
        self._host = host
        self._key = f"invitations {client.user}"
        self._pending: dict[str, Json] = json.loads(host.recall(self._key) or "{}")
        self._leaving: dict[str, str] = {}
        self._work = asyncio.Event()

    def invited(self, room_id: str, invitation: Json) -> None:
        for event in list_at(invitation, "invite_state", "events"):
            if (text_at(event, "type"), text_at(event, "state_key")) == (MEMBER, self._client.user):
                if self._must_stay_out(room_id):
                    self._host.remember(f"left {room_id}", None)
                self._leaving.pop(room_id, None)
                direct = value_at(event, "content", "is_direct") is True
                self._note(room_id, text_at(event, "sender"), direct=direct)

    def review(self, room: Room) -> None:
        """Follow a room to its successor, or leave it if the bot has no place there any more."""
        new = room.successor
        # Only once, or each start would undo a kick. To a closed room the bot must be invited.
        if new.startswith("!") and self._rooms.note_successor(room):
            settled = self._rooms.get(new) or new in self._pending or self._must_stay_out(new)
            if not settled:
                self._note(new, room.upgraded_by, direct=False)
        if reason := self._reason_to_leave(room):
            self._leaving[room.id] = reason
            self._work.set()

    async def leave(self, room_id: str) -> None:
        """Leave a room that the bot must `stay_out` of. After an outage it is tried again."""
        if self._pending.pop(room_id, None):
            self._save()
        try:
            await self._rooms.leave(room_id, _TOLD_TO_LEAVE)
        except RequestError as error:
            if error.final:
                raise
            self._leaving[room_id] = _TOLD_TO_LEAVE
            self._work.set()

    async def run(self) -> None:
        pause = 1
        while True:
            self._work.clear()
            # Rooms first: being in one may be what earns someone a private chat.
            for room_id, invitation in sorted(self._pending.items(), key=lambda i: i[1]["direct"]):
                if self._pending.get(room_id) is invitation:
                    await self._try(room_id, invitation)
            for room_id, reason in list(self._leaving.items()):
                try:
                    await self._rooms.leave(room_id, reason)
                except RequestError as error:
                    if not error.final:
                        continue
                self._leaving.pop(room_id, None)
            unfinished = self._pending or self._leaving
            pause = min(pause * 2, _LONGEST_PAUSE) if unfinished else 1
            with suppress(TimeoutError):
                async with asyncio.timeout(pause if unfinished else None):
                    await self._work.wait()

    def _must_stay_out(self, room_id: str) -> bool:
        return self._host.recall(f"left {room_id}") is not None

    def _welcomes(self, inviter: str) -> bool:
        return self._config.welcomes(inviter, self._client.user, self._host.operators)

    def _reason_to_leave(self, room: Room) -> str:
        if self._must_stay_out(room.id):
            return _TOLD_TO_LEAVE
        if partner := room.partner:
            over = room.memberships.get(partner) in ("leave", "ban")
            return "This chat is over." if over else ""
        if self._rooms.is_guests(room):
            return "This is no longer a private chat."
        if room.closed and room.members == {self._client.user}:
            return "Everyone has left."
        if self._rooms.charged_to(room.id) and len(room.members) > _limits.MEMBERS:
            return f"Over {_limits.MEMBERS:,} members, I need my operator's invitation."
        return ""

    def _note(self, room_id: str, inviter: str, *, direct: bool) -> None:
        pending = self._pending
        pending.pop(room_id, None)
        if (
            sum(each["by"] == inviter for each in pending.values())
            < _limits.INVITATIONS_PER_INVITER
        ):
            pending[room_id] = {"by": inviter, "direct": direct, "at": time.time()}
        if len(pending) > _limits.INVITATIONS:
            del pending[min(reversed(pending), key=lambda id: self._welcomes(pending[id]["by"]))]
        if room_id not in pending:
            log.warning("Ignored %s from %s: too many invitations are waiting.", room_id, inviter)
            return
        self._save()
        self._work.set()

    def _save(self) -> None:
        self._host.remember(self._key, json.dumps(self._pending) if self._pending else None)

    async def _try(self, room_id: str, invitation: Json) -> None:
        try:
            await self._answer(room_id, invitation["by"], invitation["direct"])
        except RequestError as error:
            log.warning("Could not join %s: %s", room_id, error)
            age = time.time() - invitation["at"]
            from_afar = server_of(invitation["by"]) != server_of(self._client.user)
            too_soon = from_afar and age < _STORED_WITHIN_SECONDS
            if too_soon or (not error.final and age < _GIVE_UP_SECONDS):
                return
            if not self._rooms.get(room_id):
                self._rooms.forget(room_id)
        if self._pending.get(room_id) is invitation:
            del self._pending[room_id]
            self._save()

    async def _answer(self, room_id: str, inviter: str, direct: bool) -> None:
        rooms = self._rooms
        if rooms.get(room_id) or self._must_stay_out(room_id):
            return
        old = rooms.replaced_by(room_id)
        operator = inviter.lower() in {name.lower() for name in self._host.operators}
        payer = rooms.charged_to(old.id) if old else None
        payer = None if operator else payer or _limits.digest(inviter)
        if refusal := self._refusal(inviter, payer, direct=direct, upgrade=old is not None):
            log.info("Declined %s from %s: %s", room_id, inviter, refusal)
            await rooms.leave(room_id, refusal)
            return
        rooms.charge(room_id, payer)
        if partner := (old.partner if old else direct and inviter):
            guest = rooms.is_guests(old) if old else not self._welcomes(inviter)
            await rooms.make_space_for_chat(partner)
            rooms.mark_direct(room_id, guest=guest)
        via = dict.fromkeys(("via", "server_name"), server_of(inviter))
        await self._client.request("POST", path("join", room_id), {}, query=via, seconds=300)
        if self._must_stay_out(room_id):  # the operator spoke during the join
            await rooms.leave(room_id, _TOLD_TO_LEAVE)
            return
        await rooms.fetch(room_id)
        log.info("Joined %s at the invitation of %s.", room_id, inviter)

    def _refusal(self, inviter: str, payer: str | None, *, direct: bool, upgrade: bool) -> str:
        rooms = self._rooms
        invited = upgrade or self._welcomes(inviter) or (direct and rooms.shared_with(inviter))
        if not invited or self._host.is_blocked(inviter):
            return _NOT_ALLOWED
        if payer is None:
            return ""
        # An upgrade or a private chat must work at the limit, yet either can add a room.
        scale = 2 if direct or upgrade else 1
        payers = [rooms.charged_to(room.id) for room in rooms if not room.partner]
        if payers.count(payer) >= scale * _limits.ROOMS_PER_INVITER:
            return f"I join {_limits.ROOMS_PER_INVITER} rooms for one person. Kick me from one."
        if len(payers) >= scale * _limits.ROOMS:
            return "I am in as many rooms as I can be. Only my operator can invite me now."
        return ""
