"""Tracks: the numbers that a game keeps, and the telling and recording of each change."""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from nightref._model import Model
from nightref._rules.character import Character
from nightref._rules.speech import Bold
from nightref._store.journal import ShiftRow
from nightref._typed.words import LARGEST_NUMBER, shorten

if TYPE_CHECKING:
    from nightref._rules.table import Table

_T = TypeVar("_T")
_Owner = Character[Any] | None
_TABLE = 0
_LONGEST_CAUSE = 240


@dataclass(frozen=True)
class Track:
    """A number that each character has, or with `shared`, that the table has.

    Where a function is accepted it is given the table, so a limit can be a house rule.
    """

    name: str
    _: KW_ONLY
    shared: bool = False
    start: int | Callable[[Any], int] = 0
    minimum: int = 0
    maximum: int | Callable[[Any], int] | None = None
    extra: Callable[[Any], int] | None = None
    """For a shared track: added to what is shown, but not kept."""
    thresholds: Iterable[int] | Callable[[Any], Iterable[int]] = ()
    """Each is announced when a command takes the track from under it to it or past it."""


class Change(Model):
    """What `Table.change` really applied. Keep it in the state to take it back later."""

    track: str
    owner: int | None
    amount: int


def _given(value: _T | Callable[[Any], _T], table: object) -> _T:
    return value(table) if callable(value) else value


class Ledger:
    """The tracks during one command."""

    def __init__(self, table: "Table[Any, Any]") -> None:
        self._table = table
        self.shifts: list[ShiftRow] = []
        self._at_start: dict[tuple[str, int], int] = {}
        self._last_told: dict[str, int] = {}

    @property
    def tracks(self) -> dict[str, Track]:
        return self._table._campaign.rules._tracks

    def of(self, owner: _Owner) -> list[Track]:
        return [track for track in self.tracks.values() if track.shared == (owner is None)]

    def open(self) -> None:
        """Note where the shared tracks stand: `extra` can move them with no call to `change`."""
        for track in self.of(None):
            self._last_told[track.name] = self._at_start[track.name, _TABLE] = self.value(track)

    def reset(self, owner: _Owner) -> None:
        """Write the starting values out, so that no later change of the rules moves them."""
        for track in self.of(owner):
            self._kept(owner).setdefault(track.name, self.kept(track, owner))

    def maximum(self, track: Track) -> int | None:
        return None if track.maximum is None else _given(track.maximum, self._table)

    def thresholds(self, track: Track) -> list[int]:
        return sorted(_given(track.thresholds, self._table))

    def kept(self, track: Track, owner: _Owner = None) -> int:
        if track.shared != (owner is None):
            raise TypeError(f"{track.name} belongs to {'the table' if track.shared else 'someone'}")
        stored = self._kept(owner).get(track.name)
        return self._clamp(track, _given(track.start, self._table) if stored is None else stored)

    def value(self, track: Track, owner: _Owner = None) -> int:
        kept, extra = self.kept(track, owner), track.extra and track.extra(self._table)
        return self._clamp(track, kept + extra) if extra else kept

    def meter(self, track: Track, owner: _Owner = None) -> str:
        """`Tension 3/12` for the table, `4 SP` for a character."""
        value, maximum = self.value(track, owner), self.maximum(track)
        if owner is None:
            return f"{track.name} {value}" + ("" if maximum is None else f"/{maximum}")
        return f"{value} {track.name}"

    def set_start(self, track: Track, owner: _Owner, value: int) -> None:
        self._kept(owner)[track.name] = self._clamp(track, value)

    def change(self, track: Track, by: int, owner: _Owner, cause: str, secret: bool) -> Change:
        self.settle()
        kept, old = self.kept(track, owner), self.value(track, owner)
        self.set_start(track, owner, kept + by)
        self.tell(track, owner, old, cause, secret=secret)
        applied = self.kept(track, owner) - kept
        return Change(track=track.name, owner=owner.id if owner else None, amount=applied)

    def settle(self, cause: str = "") -> None:
        """Tell of any shared track that has moved by itself."""
        for track in self.of(None):
            if track.name in self._last_told:
                self.tell(track, None, self._last_told[track.name], cause)

    def tell(
        self, track: Track, owner: _Owner, old: int, cause: str, *, secret: bool = False
    ) -> None:
        """Announce and record that a track has moved from `old` to where it is now."""
        t, new = self._table, self.value(track, owner)
        if owner is None:
            self._last_told[track.name] = new
        if new == old:
            return
        self._at_start.setdefault((track.name, owner.id if owner else _TABLE), old)
        hidden = owner is not None and owner.secret
        cause = shorten(cause, _LONGEST_CAUSE)
        reason = f" ({cause})." if cause else "."
        phrase = [Bold(f"{track.name} {old}→{new}"), reason.lstrip()]
        if secret or (owner and t.private and not owner.known):
            t.tell_gms(owner, *phrase)
        elif hidden:
            verb = "gains" if new > old else "loses"
            # A reason that was given in private may itself be a secret.
            t.say(owner, f"{verb} {abs(new - old)} {track.name}{'.' if t.private else reason}")
            if t.private and t.is_gm:
                t.confide(Bold(f"{track.name} {old}→{new}"), ".")
        else:
            t.say(None if owner == t._actor else owner, *phrase)
        owner_id = owner.id if owner else _TABLE
        self.shifts.append(ShiftRow(track.name, owner_id, old, new, cause, secret or hidden))

    def close(self, *, replaying: bool = False) -> None:
        """Announce the thresholds that the whole command has crossed, each of them once."""
        self.settle()
        if not self.shifts:
            return
        told: set[tuple[str, int, int]] = set()
        while crossed := [crossing for crossing in self._crossed() if crossing not in told]:
            told.add(crossed[0])
            name, owner_id, level = crossed[0]
            t = self._table
            owner = t.character_by_id(owner_id) if owner_id else None
            if owner is None or not owner.secret:
                t.say(owner, Bold(f"{name} threshold {level}."))
                # An undo restores a state exactly, so it may say things but not change them.
                with t._unchanged(when=replaying):
                    t._hook("threshold", self.tracks[name], level, owner)

    def _crossed(self) -> Iterable[tuple[str, int, int]]:
        game = self._table._game
        for (name, owner_id), old in self._at_start.items():
            if owner_id == _TABLE and self._last_told.get(name, old) <= old:
                continue
            track = self.tracks.get(name)
            if track and track.thresholds and (owner_id == _TABLE or owner_id in game.characters):
                new = self.value(track, self._table.character_by_id(owner_id) if owner_id else None)
                if new > old:
                    yield from (
                        (name, owner_id, n) for n in self.thresholds(track) if old < n <= new
                    )

    def _kept(self, owner: _Owner) -> dict[str, int]:
        game = self._table._game
        return game.tracks if owner is None else owner._record.tracks

    def _clamp(self, track: Track, value: int) -> int:
        maximum = self.maximum(track)
        return max(track.minimum, min(value, LARGEST_NUMBER if maximum is None else maximum))
