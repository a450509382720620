"""The people at a table, and the one who gave a command."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Final

from nightref._base.errors import Refusal
from nightref._base.lazy import Lazy
from nightref._parsing.signature import Named
from nightref._state.players import PlayerRow

FORGOTTEN = "someone"


class Player(Named):
    """A person at the table, whichever account they speak from. GMs are players too."""

    __slots__ = ("_row", "id")

    def __init__(self, row: PlayerRow) -> None:
        self._row = row
        self.id: Final[int] = row.number
        """A number to keep in a ruleset's state. `Table.player_by_id` finds them again."""

    @property
    def name(self) -> str:
        """What they were called when they last spoke here."""
        return self._row.name or FORGOTTEN

    @property
    def is_gm(self) -> bool:
        """Whether they hold a GM's seat."""
        return bool(self._row.gm)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Player) and other.id == self.id

    def __hash__(self) -> int:
        return self.id

    def __str__(self) -> str:
        return self.name


@dataclass
class Sender:
    """Who gave a command. A timer has nobody, and nor has a page."""

    admit: Callable[[], Player] | None = None
    """Gives their place at the table, which is made only if it is needed."""
    is_gm: bool = False
    private: bool = False
    approved: bool = False
    """A GM has approved the command."""
    is_timer: bool = False

    @Lazy
    def player(self) -> Player:
        if self.admit is None:
            if self.is_timer:
                raise RuntimeError("A timer has no player.")
            raise Refusal("Nobody is speaking.")
        return self.admit()

    @property
    def sees_secrets(self) -> bool:
        return self.is_gm or self.is_timer
