"""Replies and reactions, where the server has message tags."""

import json
import re

from nightref.adapter import Host, Parcel, Reference
from nightref_irc._line import IrcLine
from nightref_irc._recent import Recent

MAX_REMEMBERED = 5_000
MAX_STORED = 1_000

# Whatever would need escaping in a tag is left out.
_MSGID = re.compile(r"[!-:<-\[\]-~]{1,200}")


def msgid_of(line: IrcLine, tag: str = "msgid") -> str | None:
    value = line.tags.get(tag, "")
    return value if _MSGID.fullmatch(value) else None


def reaction_of(line: IrcLine) -> str | None:
    return line.tags.get("+draft/react") or line.tags.get("+react")


def reply_tags(msgid: str) -> str:
    """Clients know the tag by one name or the other."""
    return f"@+reply={msgid};+draft/reply={msgid}"


class LineOffers:
    """The offers of the bot's latest lines, by their msgids.

    Offers of calls, requests and game nights are stored, each in the place of the oldest. A plain
    roll's is only in memory, so that it costs no write.
    """

    def __init__(self, host: Host) -> None:
        self._host = host
        self._rolls: Recent[str, tuple[str, ...]] = Recent(MAX_REMEMBERED)
        self._stored: Recent[str, tuple[str, ...]] = Recent(MAX_STORED)
        self._serial = 0
        self._loaded = False

    def note(self, msgid: str, parcel: Parcel) -> None:
        if not parcel.offers:
            return
        self._rolls[msgid] = tuple(offer.id for offer in parcel.offers)
        if lasting := tuple(offer.id for offer in parcel.offers if offer.suggested):
            self._load()
            self._serial += 1
            self._stored[msgid] = lasting
            row = json.dumps([self._serial, msgid, lasting])
            self._host.remember(f"offers {self._serial % MAX_STORED}", row)

    def replied_to(self, line: IrcLine) -> Reference | None:
        msgid = msgid_of(line, "+reply") or msgid_of(line, "+draft/reply")
        if msgid is None:
            return None
        self._load()
        return Reference(msgid, self._rolls.get(msgid) or self._stored.get(msgid, ()))

    def _load(self) -> None:
        if not self._loaded:
            self._loaded = True
            rows = (self._host.recall(f"offers {place}") for place in range(MAX_STORED))
            for serial, msgid, ids in sorted(json.loads(row) for row in rows if row):
                self._serial, self._stored[msgid] = serial, tuple(ids)
