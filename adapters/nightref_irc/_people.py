"""What the host stores of each person, and the bound on it.

| Key | Value |
| `account:NAME`, `mask:nick!user@host` | An id |
| `person:ID` | Their latest nick, their user@host and their services account |
| `keys:ID` | The keys above that give this id |
| `slot:N`, `slot` | The id in each of a fixed number of slots, and the next slot to look at |

An id is derived from a person's account or first mask. So whoever loses their slot to a newcomer
is still themselves under that name. A guest who has since logged in would not be, and keeps theirs.
"""

from collections.abc import Container
from typing import NamedTuple

from nightref.adapter import Host

MAX_PEOPLE = 10_000
MAX_NAMES = 10

_SLOTS_SEARCHED = 100


class Record(NamedTuple):
    nick: str = ""
    userhost: str = ""
    account: str = ""


class People:
    def __init__(self, host: Host, present: Container[str]) -> None:
        self._host = host
        self._present = present

    def record(self, person: str) -> Record:
        return Record(*(self._host.recall(f"person:{person}") or "").split(" ", 2))

    def save(self, person: str, record: Record, key: str, *, take_key: bool = False) -> None:
        """Store a person, and let `key` lead to them unless it leads to someone else."""
        host, old = self._host, self.record(person)
        if record == old or not (old.nick or self._take_slot(person)):
            return
        host.remember(f"person:{person}", " ".join(record), about=person)
        if take_key or host.recall(key) is None:
            host.remember(key, person, about=person)
            keys = [*self._keys(person), key]
            if len(keys) > MAX_NAMES:
                self._drop_key(keys.pop(1), person)
            host.remember(f"keys:{person}", " ".join(keys), about=person)

    def _keys(self, person: str) -> list[str]:
        return list(filter(None, (self._host.recall(f"keys:{person}") or "").split(" ")))

    def _drop_key(self, key: str, person: str) -> None:
        if self._host.recall(key) == person:
            self._host.remember(key, None)

    def _take_slot(self, person: str) -> bool:
        host = self._host
        first = int(host.recall("slot") or 0)
        costs = {}
        for slot in (n % MAX_PEOPLE for n in range(first, first + _SLOTS_SEARCHED)):
            if (cost := self._cost_of_forgetting(host.recall(f"slot:{slot}"))) is not None:
                costs[slot] = cost
                if cost <= 1:
                    break
        slot = min(costs, key=costs.__getitem__, default=slot)
        host.remember("slot", str(slot + 1))
        if not costs:
            return False
        if old := host.recall(f"slot:{slot}"):
            for key in self._keys(old):
                self._drop_key(key, old)
            host.remember(f"keys:{old}", None)
            host.remember(f"person:{old}", None)
        host.remember(f"slot:{slot}", person, about=person)
        return True

    def _cost_of_forgetting(self, person: str | None) -> int | None:
        """How many names lead to the person, or None if they must be kept."""
        if person is None:
            return 0
        if person in self._present or (person.startswith("guest:") and self.record(person).account):
            return None
        return len(self._keys(person))
