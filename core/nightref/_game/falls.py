"""Falls and returns: those that a track's move causes, and the taking back of any."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from nightref._base.expectations import CharacterId, Whole
from nightref._game import hooks
from nightref._game.cast import AnyCharacter, out_changes
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.reversible import LATE, Reversible
from nightref._game.sheets import set_out
from nightref._game.trails import Move, Replay, owners_with_trails, trail_part
from nightref._parsing.words import fold
from nightref._rules.declarations import Track

feature = Feature("falls")


@dataclass(frozen=True, kw_only=True)
class VitalTrack(Track):
    """A character's `Track` that can take them out. Its two levels get the table and the owner."""

    out_below: Callable[[Any, Any], int] | None = None
    """A change that would go under this takes them out."""
    out_above: Callable[[Any, Any], int] | None = None
    """So does a change that would go over this."""
    recovers: bool = False
    """They come back when it is moved back."""


class Fall(Reversible):
    """A character went out, or came back."""

    kind: str = "fall"
    character: CharacterId
    was_out: bool
    number: Whole = 0
    earlier: tuple[Whole, str, Whole] = (0, "", 0)
    """The trail's `fall`, `felled_by` and `felled_at` before it."""
    turn: ClassVar[int] = LATE

    def take_back(self, g: Game, cause: str) -> None:
        character, part = g.cast[self.character], trail_part(self.character)
        if g.state.read(part).fall != self.number:
            return
        fall, track, at = self.earlier
        if not self.was_out or at in g.state.read(part).moves:
            track, at = _felling(g, character, since=at if self.was_out else self.number)
            _put(g, character, bool(track), track, at)
        else:
            _put(g, character, True, track, at)
        if (track, at) == self.earlier[1:]:
            g.state.edit(part).fall = fall


@feature.on(out_changes)
def note_fall(g: Game, character: AnyCharacter) -> None:
    """Record a fall or a return, just before it happens."""
    trail, was_out = g.state.edit(trail_part(character.id)), g.cast.record(character.id).out
    earlier = trail.fall, trail.felled_by, trail.felled_at
    trail.count += 1
    trail.fall, trail.felled_by, trail.felled_at = trail.count, "", 0
    g.ledger.add(Fall(character=character.id, was_out=was_out, number=trail.fall, earlier=earlier))


def fall_or_rise(
    g: Game, track: VitalTrack, owner: AnyCharacter, move: Move, number: int, *, secret: bool
) -> None:
    fells, part = _fells(g, track, owner, move), trail_part(owner.id)
    if fells:
        was_out = g.cast.record(owner.id).out
        set_out(g, owner, True, secret=secret)
        if not was_out:
            trail = g.state.edit(part)
            trail.felled_by, trail.felled_at = track.name, number
    elif fells is False and g.state.read(part).felled_by == track.name:
        set_out(g, owner, False, secret=secret)


def reconsider(g: Game, track: Track, owner: AnyCharacter, replay: Replay) -> None:
    """After a move has been left out: bring back an owner whose fall no longer follows."""
    trail, is_out = g.state.read(trail_part(owner.id)), g.cast.record(owner.id).out
    if is_out and trail.felled_at in trail.moves:
        felled_by, at = _felling(g, owner, since=trail.felled_at)
        if at != trail.felled_at:
            _put(g, owner, bool(felled_by), felled_by, at)
    elif (
        is_out and not isinstance(track, VitalTrack) and any(n < trail.fall for n in replay.changed)
    ):
        g.voice.tell_gms(
            "{who} went out after a later change to {track}, which would have gone otherwise."
            " I cannot tell whether they should be back.",
            who=owner,
            track=track.name,
        )
    elif not is_out and replay.own and _felling(g, owner, since=trail.fall)[0]:
        g.voice.tell_gms("Without that check, a later change would have felled {who}.", who=owner)


@feature.on(hooks.revise)
def revise(g: Game) -> None:
    """Bring back those whom the new rules give no reason to be out."""
    tracks = {fold(t.name): t.name for t in g.rulebook.own_tracks if isinstance(t, VitalTrack)}
    for id in owners_with_trails(g):
        if felled_by := g.state.read(trail_part(id)).felled_by:
            g.state.edit(trail_part(id)).felled_by = tracks.get(fold(felled_by), "")
            if fold(felled_by) not in tracks and not g.cast.record(id).retired:
                set_out(g, g.cast[id], False, secret=True)


def _fells(g: Game, track: VitalTrack, owner: AnyCharacter, move: Move) -> bool | None:
    """True if the move takes its owner out, false if it would bring them back, or else None."""
    table, wanted = g.tracks.table_of(track), move.before + move.by
    under = track.out_below is not None and wanted < track.out_below(table, owner)
    over = track.out_above is not None and wanted > track.out_above(table, owner)
    if (under and move.by < 0) or (over and move.by > 0):
        return True
    better = (move.by > 0 and track.out_below) or (move.by < 0 and track.out_above)
    return False if track.recovers and better and not (under or over) else None


def _felling(g: Game, owner: AnyCharacter, *, since: int) -> tuple[str, int]:
    """The track and the move that leave the owner out, by the trail from a number on."""
    felling = "", 0
    for number, move in sorted(g.state.read(trail_part(owner.id)).moves.items()):
        track = g.rulebook.tracks.get(move.name)
        # A payment that is now a debt fells nobody.
        if number < since or not isinstance(track, VitalTrack) or move.after < track.minimum:
            continue
        fells = _fells(g, track, owner, move)
        if fells and not felling[0]:
            felling = move.name, number
        elif fells is False and felling[0] == move.name:
            felling = "", 0
    return felling


def _put(g: Game, character: AnyCharacter, out: bool, felled_by: str, at: int) -> None:
    if g.cast.record(character.id).out != out:
        # The table hears of a return only if it heard of the fall.
        told = g.cast.record(character.id).public
        set_out(g, character, out, secret=told is None or told.out == out)
    trail = g.state.edit(trail_part(character.id))
    trail.felled_by, trail.felled_at = felled_by, at
