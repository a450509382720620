"""The bytes that one person may keep in the store, over all their campaigns.

Whoever adds something pays for it, so nobody can use up another's quota.
"""

from collections import defaultdict
from math import inf

from nightref._base.errors import Refusal
from nightref._base.sentences import Sentence
from nightref._store.tallies import Kind, Tallies

MEGABYTES_PER_PERSON = 500
RESERVE = 0.1
"""The share beyond the quota that is kept for rolls, and for winding a game down."""
TIMERS = 0
"""In place of a player's number: a game's timers have a quota of their own."""

_UNSAVED_BYTES = 16 * 1024
_WAYS_TO_FREE = {
    "posts": Sentence("!story me off erases your posts in a campaign."),
    "pictures": Sentence("A GM's !pictures clear deletes the pictures that are no longer in use."),
    "play": Sentence("A GM's !campaign delete frees all that you have in a campaign."),
}


class Quota:
    def __init__(self, tallies: Tallies) -> None:
        self.megabytes = MEGABYTES_PER_PERSON
        """0 is no limit."""
        self._tallies = tallies
        self._unsaved: defaultdict[int, dict[tuple[int, int, Kind], int]] = defaultdict(dict)
        """By person. A tally is saved every `_UNSAVED_BYTES`, so most commands make no query."""
        self._roomy: set[int] = set()
        """The people who have room for all that can go unsaved."""

    def charge(
        self, person: int, campaign: int, player: int, kind: Kind, size: int, reserve: float = 0
    ) -> None:
        """Count the bytes, or refuse them."""
        key, unsaved = (campaign, player, kind), self._unsaved[person]
        if person in self._roomy and unsaved.get(key, _UNSAVED_BYTES) + size < _UNSAVED_BYTES:
            unsaved[key] += size
            return
        self.require(person, size, reserve)
        self._tallies.add(*key, unsaved.get(key, 0) + size)
        unsaved[key] = 0

    def require(self, person: int, size: int, reserve: float = 0) -> None:
        """Refuse unless so many more bytes fit."""
        used, unsaved = self._tallies.of_person(person), self._unsaved[person]
        limit = self.megabytes << 20 or inf
        spare = limit - sum(used.values()) - sum(unsaved.values()) - size
        self._roomy.discard(person)
        if spare > _UNSAVED_BYTES * (len(unsaved) + 1):
            self._roomy.add(person)
        elif spare < -limit * reserve:
            # It may be said in a room, so it names no campaign and no amount.
            kinds = sorted(_WAYS_TO_FREE, key=lambda kind: -used.get(kind, 0))
            kinds = [kind for kind in kinds if kind == "play" or used.get(kind, 0) > 0]
            raise Refusal(
                "I keep {size:,} MB for each person, and yours has no room for that. {advice}",
                size=self.megabytes,
                advice=" ".join(str(_WAYS_TO_FREE[kind]) for kind in kinds),
            )

    def require_for_timers(self, campaign: int) -> None:
        if 0 < self.megabytes << 20 < self._tallies.of_player(campaign, TIMERS):
            raise Refusal("This game's timers have written their {size:,} MB.", size=self.megabytes)
