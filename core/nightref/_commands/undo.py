"""Taking changes back, and putting them back again."""

from collections.abc import Callable
from typing import Any

from nightref._campaign.patch import Json
from nightref._commands.registry import core
from nightref._engine.turn import Turn
from nightref._errors import Refusal
from nightref._rules.speech import Code
from nightref._typed.signature import Text
from nightref._typed.words import is_number, matches


@core.command(gm=True)
def undo(t: Turn, name: Text = "") -> None:
    """Take back the latest change and all that followed from it. With a name, only if it is theirs.

    Example: !undo Ida
    """
    if is_number(name):
        raise Refusal("I undo one change at a time, and name each. Say !undo again for the next.")
    _step(t, lambda game: t._campaign.history.undo(game), "undo", "Undone:", name)


@core.command(gm=True)
def redo(t: Turn) -> None:
    """Put back what was last undone."""
    _step(t, lambda game: t._campaign.history.redo(game), "redo", "Redone:")


def _step(
    t: Turn, move: Callable[[Json], Json | None], verb: str, done: str, name: str = ""
) -> None:
    before = {
        (track.name, owner and owner.id): t.value(track, owner)
        for owner in (*t.party, None)
        for track in t._ledger.of(owner)
    }
    names = {id: record.name for id, record in t._game.characters.items()}
    public = {id for id, record in t._game.characters.items() if record.known}
    game = t._campaign.game_json()
    about = move(game)
    if about is None:
        raise Refusal(f"There is nothing to {verb}.")
    player = t.player_by_id(about["player"])
    character = names.get(about["character"], "")
    if name and not matches(name, [character, player.name]):
        whose = character if about["character"] in public else player.name
        raise Refusal(f"The latest change is {whose}'s, not theirs. A bare !undo takes it back.")
    t._campaign.replace_game(game)
    t.undoable, t.mark = False, verb
    _name_it(t, about, done)
    for owner in (*t.party, None):
        for track in t._ledger.of(owner):
            old = before.get((track.name, owner and owner.id))
            if old is not None:
                t._ledger.tell(track, owner, old, "")


def _name_it(t: Turn, about: dict[str, Any], done: str) -> None:
    player = t.player_by_id(about["player"])
    if about["open"]:
        t.say(done, player, "'s", Code(f"!{about['open']}"), ".")
        return
    if not t.private:
        t.say(done, "a secret change.")
    what = Code(f"!{about['secret']}") if about["secret"] else "private command"
    t.confide(done, player, "'s", what, ".")
