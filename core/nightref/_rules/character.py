"""Characters, as a ruleset sees them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic

from nightref._campaign.game import PLAYER_KIND, CharacterRecord, SheetT
from nightref._campaign.roster import Player
from nightref._errors import Refusal
from nightref._typed.words import fold, matches, pick

if TYPE_CHECKING:
    from nightref._campaign.campaign import Campaign


@dataclass(frozen=True)
class Fact:
    """One thing that a sheet shows: `Fact("Escape", 7)`."""

    label: str
    value: object
    revealed: bool = False
    """On a GM's character: the table may see it."""


class Character(Generic[SheetT]):
    """A player's character or one of the GM's. As a parameter's type, it is typed by name."""

    __slots__ = ("_campaign", "_id")

    def __init__(self, campaign: "Campaign", id: int) -> None:
        self._campaign = campaign
        self._id = id

    @property
    def _record(self) -> CharacterRecord[SheetT]:
        return self._campaign.game.characters[self._id]

    @property
    def id(self) -> int:
        """A number to keep in a ruleset's state. `Table.character_by_id` finds it again."""
        return self._id

    @property
    def name(self) -> str:
        return self._record.name

    @property
    def kind(self) -> str:
        """`player`, `npc`, or the ruleset's `foe`."""
        return self._record.kind

    @property
    def sheet(self) -> SheetT:
        return self._record.sheet

    @property
    def player(self) -> Player | None:
        number = self._record.player
        return None if number is None else self._campaign.roster[number]

    @property
    def secret(self) -> bool:
        """It is the GM's, so its numbers are not for the table."""
        return self._record.kind != PLAYER_KIND

    @property
    def known(self) -> bool:
        """The table has heard its name. Passing the character to `Table.say` makes it so."""
        return self._record.known

    @property
    def out(self) -> bool:
        """It has fallen. While it is out, it is not present and answers no call."""
        return self._record.out

    @out.setter
    def out(self, out: bool) -> None:
        self._record.out = out
        if out:
            self._campaign.game.calls.pop(self._id, None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Character) and other._id == self._id

    def __hash__(self) -> int:
        return self._id

    def __str__(self) -> str:
        return self.name


def find_character(
    name: str, among: list[Character[Any]], *, sees_hidden: bool, what: str = "character"
) -> Character[Any]:
    """The character that a name, or its beginning, stands for.

    A name that the table has not heard is never suggested, and players must give it whole.
    """
    named = {character.name: character for character in among}
    known = [character.name for character in among if character.known]
    found = matches(name, named)
    if len(found) == 1 and (sees_hidden or fold(found[0]) == fold(name)):
        return named[found[0]]
    if sees_hidden and len(found) > 1 and not set(found) <= set(known):
        raise Refusal("Several names begin that way. Type more of it.")
    return named[pick(name, known, what)]
