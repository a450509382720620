"""A campaign's preparation: a copy of what the GMs have prepared, which play never writes.

A thing's copy follows it until the table meets it or the next scene opens, and is then fixed.
Planned scenes, handouts, tables and decks need no copy, since play only marks them.
"""

from collections.abc import Mapping

from nightref._base.expectations import Whole
from nightref._base.model import Model
from nightref._features import clocks, thresholds
from nightref._features.scenarios.originals import Original, original_of
from nightref._game import hooks
from nightref._game.cast import AnyCharacter
from nightref._game.events import Edited
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._parsing.words import fold
from nightref._state.records import CAST, ROOM, SCENE

_THE_ROOMS_OWN = ("prefix", "inline_rolls")


class Preparation(Model):
    title: str = ""
    """The scenario's. Without one, the campaign's name serves."""
    about: str = ""
    notes: str = ""
    house_rules: dict[str, str] | None = None
    """These and the next two hold only what has been fixed."""
    clocks: dict[str, Whole] = {}
    thresholds: dict[Whole, str] = {}


class Copy(Model):
    """Of a character that was made for no player."""

    name: str = ""
    """Empty until the command that makes it has ended."""
    original: Original | None = None
    """None if it was made up in play, or was removed before it was fixed."""
    open_in: Whole | None = None
    """How many scenes had opened when it was made."""


feature = Feature("preparation")
PREPARATION = feature.state(Preparation)
copy_part = feature.per_character("copy", Copy)


@feature.after(Edited)
def follow(g: Game) -> None:
    """After a GM's command: bring the copies of the characters that it changed up to date."""
    if g.beyond_undo or not (g.sender.is_gm and g.has_read_state):
        return
    owners = {key.rpartition("/")[2] for key in g.state.changed_keys()}
    for id in sorted(map(int, owners & g.state.names_under(f"{feature.declared.key}/copy/"))):
        if _is_open(g, id):
            copy, record = g.state.edit(copy_part(id)), g.cast.record(id)
            assert copy.original
            as_it_is = original_of(g, g.cast[id], copy.original.sheet, new=not copy.name)
            copy.name, copy.original = record.name, None if record.retired else as_it_is


def prepared_characters(g: Game) -> dict[int, Copy]:
    """By their numbers. Each has its original."""
    copies = {}
    for id in range(1, g.state.read(CAST).count + 1):
        character, record = g.cast[id], g.cast.record(id)
        if copy_part(id) in g.state:
            copies[id] = g.state.read(copy_part(id))
        elif record.secret and not record.retired:
            # It is from before copies were kept, so it can only be taken as it stands.
            tracks = {name: str(at) for (name, _), at in g.tracks.values([character]).items()}
            original = original_of(g, character, tracks).model_copy(update={"conditions": []})
            copies[id] = Copy(name=record.name, original=original)
    return {id: copy for id, copy in copies.items() if copy.original}


def prepared_house_rules(g: Game) -> dict[str, str]:
    """All but those that a room keeps from one campaign to the next, as they would be typed."""
    fixed = g.state.read(PREPARATION).house_rules or {}
    return {
        key: fixed.get(key, rule.shown(g.state))
        for key, rule in g.rulebook.house_rules.items()
        if not (rule.part == ROOM and key in _THE_ROOMS_OWN)
    }


def prepared_clocks(g: Game) -> dict[str, int]:
    """One that is started in the room, once the first scene has opened, is part of the play."""
    before_play = g.state.read(SCENE).number == 0
    running = g.state.read(clocks.STATE).clocks
    sizes = {name: clock.size for name, clock in running.items() if clock.hidden or before_play}
    fixed = g.state.read(PREPARATION).clocks
    taken = set(map(fold, fixed))
    together = fixed | {name: size for name, size in sizes.items() if fold(name) not in taken}
    return dict(sorted(together.items()))


def prepared_thresholds(g: Game) -> dict[int, str]:
    return dict(sorted((thresholds.texts_of(g) | g.state.read(PREPARATION).thresholds).items()))


@feature.on(hooks.values_given)
def values_given(g: Game, character: AnyCharacter, values: Mapping[str, str], new: bool) -> None:
    part, scenes = copy_part(character.id), g.state.read(SCENE).number
    if new and character.player is None:
        made_up = scenes > 0 and not g.sender.private
        original = None if made_up else Original(sheet=dict(values))
        g.state.put(part, Copy(original=original, open_in=scenes))
    elif part in g.state and _is_open(g, character.id):
        original, again = g.state.edit(part).original, set(map(fold, values))
        assert original
        original.sheet = {k: v for k, v in original.sheet.items() if fold(k) not in again}
        original.sheet |= values


@feature.on(hooks.taken)
def taken(g: Game, character: AnyCharacter) -> None:
    if copy_part(character.id) in g.state:
        g.state.edit(copy_part(character.id)).open_in = None


@feature.on(hooks.before_scene)
def before_scene(g: Game) -> None:
    fixed = g.state.edit(PREPARATION)
    fixed.clocks, fixed.thresholds = prepared_clocks(g), prepared_thresholds(g)
    if fixed.house_rules is None:
        fixed.house_rules = prepared_house_rules(g)


@feature.on(hooks.before_clock_moves)
def before_clock_moves(g: Game, name: str) -> None:
    if size := prepared_clocks(g).get(name):
        g.state.edit(PREPARATION).clocks[name] = size


@feature.on(hooks.revise)
def revise(g: Game) -> None:
    """New rules may have other keys, or other ranges for the old ones."""
    g.state.edit(PREPARATION).house_rules = None


def _is_open(g: Game, id: int) -> bool:
    copy, record = g.state.read(copy_part(id)), g.cast.record(id)
    if copy.original is None or not copy.name:
        return copy.original is not None
    return copy.open_in == g.state.read(SCENE).number and not (record.told or record.out)
