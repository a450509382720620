"""Reading a row of a random table, with the dice that it holds and the tables that it names."""

import re
from bisect import bisect_left
from typing import Any, NamedTuple

from nightref._base.errors import Refusal
from nightref._base.sentences import Sentence
from nightref._dice import Formula, Roll
from nightref._features.tables.formats import dice
from nightref._features.tables.formats.model import MAX_TEXT, RandomTable, row_for
from nightref._features.tables.formats.secrets import split_secrets
from nightref._features.tables.library import Given, TableLibrary
from nightref._game.game import Game
from nightref._game.speech import BREAK, joined
from nightref._game.table import Table, game_of

MAX_DEPTH = 5
MAX_ROLLS = 20
"""How many rolls the rows of one command may hold."""

_BRACKETS = re.compile(r"\[\[ ?(!?table )?((?:[^\[\]]|\[[^\[\]]*\])+?) ?\]\]", re.IGNORECASE)
_NOT_KNOWN = Sentence("(the GM's to roll)")
_ALL_SECRET = Sentence("(the GM's to tell)")
_CUT = Sentence(
    "I stopped at the limit of {depth} tables deep, {rolls} rolls or a page",
    depth=MAX_DEPTH,
    rolls=MAX_ROLLS,
)


class TableResult(NamedTuple):
    """A row that was read from a random table."""

    row: int
    """Which one, from 0, in the order that they were given."""
    text: str
    """Without its range, and with the dice and tables in its `[[ ]]` rolled."""
    roll: Roll | None
    """None if it was read by a value."""


class TableRoller:
    """Makes the rolls of one command, within their bounds."""

    def __init__(self, g: Game, library: TableLibrary, *, secret: bool, for_player: bool) -> None:
        self._game = g
        self._library = library
        self._secret = secret
        self._for_player = for_player
        self._rolls = self._length = 0
        self._cut = False
        self._working: list[object] = []
        self.rolled_on: list[str] = []
        self._secrets: list[tuple[str, int]] = []
        """Each secret, with the depth of its row."""
        self._for_gms = False

    @property
    def working(self) -> list[object]:
        """The rolls that were made within rows, as parts to say."""
        notes = [*self._working, _CUT] if self._cut else self._working
        return ["(", *joined(notes, ";"), ")"] if notes else []

    def read(self, name: str, value: int | None = None, modifier: int = 0) -> TableResult:
        table, roll = self._library[name], None
        if value is None:
            roll, value = self._roll(name, table, modifier)
        else:
            value += modifier
        return TableResult(*self._row(table, value, 1), roll)

    def fill(self, text: str, depth: int = 1) -> str:
        """What anyone may hear of a row. The rest waits for `tell_secrets`."""
        self._length += len(text)
        return _BRACKETS.sub(lambda found: self._filled(found, depth), self._known(text, depth))

    def _known(self, text: str, depth: int) -> str:
        text, secrets = split_secrets(text)
        if self._for_gms:
            text = " ".join(filter(None, (text, *secrets)))
        elif secrets:
            self._secrets += [(secret, depth) for secret in secrets]
            text = text or str(_ALL_SECRET)
        return text

    def tell_secrets(self, source: str) -> None:
        """The secrets' dice are rolled apart, so that no open answer shows that there were any."""
        if not self._secrets:
            return
        g = self._game
        reader = TableRoller(g, TableLibrary(g, whole=True), secret=True, for_player=False)
        reader._for_gms = True
        texts = [reader.fill(*secret) for secret in self._secrets]
        heading = Sentence("Only for the GMs, from {source}:", source=source)
        g.voice.tell_gms(BREAK, heading, *texts, reader.working)

    def _row(self, table: Given, value: int, depth: int) -> tuple[int, str]:
        if isinstance(table, RandomTable):
            row = row_for(table, value)
            return row.place, self.fill(row.text, depth)
        place = max(0, min(value, len(table)) - 1)
        return place, self._known(table[place], depth)

    def _roll(self, name: str, table: Given, modifier: int) -> tuple[Roll, int]:
        self.rolled_on.append(name)
        die = table.die if isinstance(table, RandomTable) else f"1d{len(table)}"
        if not dice.has_digits(die):
            roll = self._game.roll(f"{die}{modifier:+}" if modifier else die, secret=self._secret)
            return roll, roll.total
        # On a d66, one more than 16 is 21.
        roll, shown = self._game.roll(dice.expression(die), secret=self._secret), dice.values(die)
        value = shown[max(0, min(bisect_left(shown, roll.total) + modifier, len(shown) - 1))]
        if modifier:
            self._working.append(
                Sentence("{modifier:+} makes it {value}", modifier=modifier, value=value)
            )
        return roll, value

    def _filled(self, found: re.Match[str], depth: int) -> str:
        formula = "" if found[1] else _dice_in(found[2])
        name = None if formula else self._library.spelling(found[2].strip('"'))
        if not (formula or name):
            # To a player, a hidden table and a missing one must look the same.
            return str(_NOT_KNOWN) if self._for_player else found[0]
        self._rolls += 1
        if self._rolls > MAX_ROLLS or (name and (depth >= MAX_DEPTH or self._length > MAX_TEXT)):
            self._cut = True
            return "…"
        if name is None:
            roll = self._game.roll(formula, secret=self._secret)
            self._working.append(roll)
            return str(roll.total)
        table = self._library[name]
        roll, value = self._roll(name, table, 0)
        self._working.append([f"{name}:", roll])
        return self._row(table, value, depth + 1)[1]


def _dice_in(text: str) -> str:
    """The formula to roll, or nothing if the text is not dice."""
    try:
        formula = dice.expression(dice.spelled(text)) if dice.is_die(text) else text
        return formula if Formula(formula).value is None else ""
    except Refusal:
        return ""


def read_table(
    table: Table[Any, Any], name: str, value: int | None = None, *, modifier: int = 0
) -> TableResult:
    """Read a row of a random table: by `value`, or else by a roll of its die. Nothing is said.

    Beyond either end, it is that end's row. If the rules have no such table, a GM's will do.
    What the row keeps for the GMs is left out, and told to them.
    """
    g = game_of(table)
    library = TableLibrary(g, whole=True)
    found = library.spelling(name)
    if found is None:
        raise Refusal(
            'The rules need a table "{name}". A GM adds it with !table new {name}', name=name
        )
    reader = TableRoller(g, library, secret=False, for_player=False)
    result = reader.read(found, value, modifier)
    reader.tell_secrets(found)
    return result


def roll_on(table: Table[Any, Any], name: str) -> str:
    """Roll on the random table of this name, and give the row. Nothing is said."""
    return read_table(table, name).text
