"""Keeping what each character's latest check caused, so that a GM can void it.

No ruleset has to report this. It is read from the parts that the check's command changed, and
those of each later command that amends the check.
"""

from collections import Counter
from typing import Any

from pydantic import Field

from nightref._base.expectations import CharacterId, Whole
from nightref._base.model import Model
from nightref._features import clocks
from nightref._features.belongings.conditions import Condition, suffered_part
from nightref._features.belongings.items import carried_part
from nightref._features.checks.calls import Call, call_part
from nightref._features.tables import decks
from nightref._game import hooks
from nightref._game.events import Edited, Rolled, Said, To
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._rules.declarations import Empty
from nightref._state.edits import Edit, edits_to
from nightref._state.parts import Part
from nightref._state.records import TIMERS, TRACKS, character_part

_MOST_EDITS = 100
_LONGEST_EDIT = 4000


class Move(Model):
    """A track's net change."""

    track: str
    owner: CharacterId | None
    amount: Whole
    told: bool = False
    """The table heard of it."""


class ItemChange(Model):
    owner: CharacterId
    name: str
    had: bool
    """Before the check. With `has` too, only its number changed."""
    has: bool
    number: Whole | None
    """As it was."""


class ConditionChange(Model):
    owner: CharacterId
    name: str
    before: Condition | None


class Outcome(Model):
    # One is made for every check, and a factory is several times quicker than a copied default.
    title: str = ""
    calls: dict[CharacterId, Call] = Field(default_factory=dict)
    """The one that it answered, and any that lapsed with a fall."""
    moves: list[Move] = Field(default_factory=list)
    was_out: dict[CharacterId, bool] = Field(default_factory=dict)
    ticks: dict[str, Whole] = Field(default_factory=dict)
    items: list[ItemChange] = Field(default_factory=list)
    conditions: list[ConditionChange] = Field(default_factory=list)
    edits: list[Edit] = Field(default_factory=list)
    """To what the core has no words for, such as a ruleset's own state."""
    unkept: list[str] = Field(default_factory=list)
    """The names of the edits that were too large to keep."""


feature = Feature("outcomes")
outcome_part = feature.per_character("of", Outcome, secret=False)


@feature.after(Edited)
def note_outcome(g: Game) -> None:
    """At the end of any command. It does nothing unless that made a check or amended one."""
    if g.beyond_undo:
        return
    keys = g.campaign.parts.changed_keys()
    if g.checked:
        id, title = g.checked
        outcome = Outcome(title=title)
    elif amended := _amended(g, keys):
        id, outcome = amended, g.state.edit(outcome_part(amended))
    else:
        return
    for key in keys:
        _note_part(g, outcome, key)
    g.state.put(outcome_part(id), outcome)


def editable_part(g: Game, key: str) -> Part[Any] | None:
    """The part, if its values are the core's to put back: their owner has no hook `void`."""
    if key in (TIMERS.key, decks.STATE.key):
        return TIMERS if key == TIMERS.key else decks.STATE
    owner_key, _, name = key.partition("/")
    owner = g.rulebook.members.get(owner_key)
    if owner is None or owner.is_core:
        return None
    if any(listener is owner for listener, _ in g.rulebook.listeners.get(hooks.void, ())):
        return None
    if name.startswith("sheet/") and name[len("sheet/") :].isdecimal():
        return g.rules.sheet(int(name[len("sheet/") :]))
    return owner.state if name == "state" else None


def name_of(g: Game, edit: Edit) -> str:
    """For a GM: `doom`, `Ida's wounds`."""
    words = " ".join(edit.path).replace("_", " ")
    if edit.part == TIMERS.key:
        return f"the timer {words.partition('/')[2].replace(':', ' ').strip()}"
    id = edit.part.rpartition("/")[2]
    return f"{g.cast.record(int(id)).name}'s {words}" if id.isdecimal() else words


@feature.on(hooks.scene_start)
def scene_start(g: Game) -> None:
    for id in _with_outcomes(g):
        g.state.put(outcome_part(id), None)


@feature.on(hooks.scene_end)
def scene_end(g: Game) -> None:
    scene_start(g)


@feature.on(hooks.revise)
def revise(g: Game) -> None:
    scene_start(g)


def _with_outcomes(g: Game) -> list[int]:
    return sorted(map(int, g.state.names_under(f"{feature.declared.key}/of/")))


def _amended(g: Game, keys: list[str]) -> int | None:
    """Whose check the command amended: it changed that record alone, or used it up with a roll."""
    ids = [int(key.rpartition("/")[2]) for key in keys if key.startswith("game/check/")]
    if len(ids) == 1 and outcome_part(ids[0]) in g.state:
        rolled = any(isinstance(event, Rolled) for event in g.voice.events)
        return ids[0] if rolled or g.rules.latest_check(ids[0]) in g.state else None
    if not g.tracks.taken_back or g.rules.check_model is not Empty:
        return None
    # A ruleset that keeps its checks in its own state shows which it amends by what it takes back.
    taken = {(change.track, change.owner) for change in g.tracks.taken_back}
    ids = [
        id
        for id in _with_outcomes(g)
        if taken <= {(move.track, move.owner) for move in g.state.read(outcome_part(id)).moves}
    ]
    actor = g.cast.actor
    return actor.id if actor and actor.id in ids else ids[0] if len(ids) == 1 else None


def _note_part(g: Game, outcome: Outcome, key: str) -> None:
    state, last = g.state, key.rpartition("/")[2]
    id = int(last) if last.isdecimal() else 0
    if key == TRACKS.key:
        if shared := state.as_stored(TRACKS):
            _note_moves(g, outcome, None, shared.tracks, state.read(TRACKS).tracks)
    elif key == character_part(id).key:
        if before := state.as_stored(character_part(id)):
            _note_moves(g, outcome, id, before.tracks, g.cast.record(id).tracks)
            if before.out != g.cast.record(id).out and outcome.was_out.pop(id, None) is None:
                outcome.was_out[id] = before.out
    elif key == call_part(id).key:
        if call_part(id) not in state and (call := state.as_stored(call_part(id))):
            outcome.calls.setdefault(id, call)
    elif key == clocks.STATE.key:
        _note_ticks(g, outcome)
    elif key == carried_part(id).key:
        _note_items(g, outcome, id)
    elif key == suffered_part(id).key:
        _note_conditions(g, outcome, id)
    elif part := editable_part(g, key):
        _note_edits(g, outcome, part)


def _note_moves(
    g: Game, outcome: Outcome, owner: int | None, before: dict[str, int], after: dict[str, int]
) -> None:
    for track, value in after.items():
        if not (amount := value - before.get(track, value)):
            continue
        move = next((m for m in outcome.moves if (m.track, m.owner) == (track, owner)), None)
        if move is None:
            outcome.moves.append(move := Move(track=track, owner=owner, amount=0))
        move.amount += amount
        move.told |= any(
            type(event) is Said
            and event.audience is To.TABLE
            and event.step is not None
            and event.step[:2] == (track, owner or 0)
            for event in g.voice.events
        )


def _note_ticks(g: Game, outcome: Outcome) -> None:
    before = (g.state.as_stored(clocks.STATE) or clocks.State()).clocks
    for name, clock in g.state.read(clocks.STATE).clocks.items():
        if by := clock.filled - (before[name].filled if name in before else 0):
            outcome.ticks[name] = outcome.ticks.get(name, 0) + by


def _note_items(g: Game, outcome: Outcome, id: int) -> None:
    part = carried_part(id)
    before, after = g.state.as_stored(part) or part.model(), g.state.read(part)
    old, new = Counter(before.names), Counter(after.names)
    changes = [(name, True, False) for name in (old - new).elements()]
    changes += [(name, False, True) for name in (new - old).elements()]
    for name in {**before.numbers, **after.numbers}:
        if old[name] == new[name] and before.numbers.get(name) != after.numbers.get(name):
            changes.append((name, True, True))
    outcome.items += [
        ItemChange(owner=id, name=name, had=had, has=has, number=before.numbers.get(name))
        for name, had, has in changes
    ]


def _note_conditions(g: Game, outcome: Outcome, id: int) -> None:
    part = suffered_part(id)
    before = (g.state.as_stored(part) or part.model()).conditions
    after = g.state.read(part).conditions
    noted = {change.name for change in outcome.conditions if change.owner == id}
    for name in {**before, **after}:
        if before.get(name) != after.get(name) and name not in noted:
            outcome.conditions.append(ConditionChange(owner=id, name=name, before=before.get(name)))


def _note_edits(g: Game, outcome: Outcome, part: Part[Any]) -> None:
    for edit in edits_to(g.state, part):
        if part is TIMERS and edit.path[-1].startswith("core."):
            continue
        size = len(edit.before or "") + len(edit.after or "")
        if size <= _LONGEST_EDIT and len(outcome.edits) < _MOST_EDITS:
            outcome.edits.append(edit)
        elif len(outcome.unkept) < _MOST_EDITS:
            outcome.unkept.append(name_of(g, edit))
