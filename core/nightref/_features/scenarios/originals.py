"""A GM's character as a scenario has it, and making one from that or that from one."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from nightref._base.errors import Refusal
from nightref._base.expectations import Numbers, faults
from nightref._base.model import Model
from nightref._features.belongings.conditions import typed_conditions
from nightref._features.belongings.items import MAX_ITEMS, give_item, items_of
from nightref._features.characters.about import about_of
from nightref._features.characters.making import create
from nightref._features.characters.portraits import PORTRAIT
from nightref._game.cast import AnyCharacter
from nightref._game.game import Game
from nightref._game.scratch import Scratch
from nightref._parsing.settings import explain
from nightref._parsing.words import pick

_NUMBERS = Numbers(characters=(), players=())


class Original(Model):
    about: str = ""
    items: list[tuple[str, int | None]] = []
    conditions: list[str] = []
    """As each would be typed after `!condition add NAME`."""
    sheet: dict[str, str] = {}
    """As it would be typed after `!npc new`."""
    extras: dict[str, Any] = {}
    """The fields of the stored sheet that typing does not give, such as a specialisation."""
    portrait: str | None = None
    """A picture's key."""


def set_extras(g: Game, character: AnyCharacter, extras: Mapping[str, object]) -> None:
    part = g.rules.sheet(character.id)
    given = {pick(key, part.model.model_fields, "field"): value for key, value in extras.items()}
    try:
        sheet = part.model.model_validate(g.state.read(part).model_dump() | given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refusal(f"{'.'.join(map(str, problem['loc']))}: {explain(problem['msg'])}.") from None
    if fault := next(faults(sheet, _NUMBERS, "sheet"), None):
        raise Refusal(f"{fault}.")
    g.state.put(part, sheet)


def original_of(
    g: Game, character: AnyCharacter, typed: Mapping[str, str], *, new: bool = False
) -> Original:
    """What makes it again as it stands. `typed` are the values that it was given, oldest first."""
    original = Original(
        about=about_of(g, character),
        items=items_of(g, character)[:MAX_ITEMS],
        conditions=typed_conditions(g, character),
        sheet=dict(typed),
        portrait=g.state.read(PORTRAIT(character.id)).picture,
    )
    if new:
        return original
    made = _made(g, character.kind, original)
    if made is None:
        # Two values disagree, as an old identify=7 does with a new obscure=6. The newer wins.
        original.sheet = {}
        for key in reversed(list(typed)):
            more = original.model_copy(update={"sheet": {key: typed[key]} | original.sheet})
            if (sheet := _made(g, character.kind, more)) is not None:
                original, made = more, sheet
    made = made or _made(g, character.kind, original) or {}
    stored = g.state.read(g.rules.sheet(character.id)).model_dump(mode="json")
    original.extras = {key: value for key, value in stored.items() if value != made.get(key)}
    return original


def _made(g: Game, kind: str, original: Original) -> dict[str, Any] | None:
    """The stored sheet that its values and items give, or None if the rules refuse them."""
    trial = Scratch(g.rulebook, g.services.catalog, g.now)
    for part in filter(None, (g.rules.state, *(m.settings for m in g.rulebook.members.values()))):
        trial.parts.put(part, g.state.read(part).model_copy(deep=True))
    try:
        character = create(trial.game, "Someone", kind, original.sheet)
    except Refusal:
        return None
    for name, number in original.items:
        give_item(trial.game, character, name, number)
    sheet: Model = trial.parts.read(g.rules.sheet(character.id))
    return sheet.model_dump(mode="json")
