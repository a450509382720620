"""The GM's characters: NPCs in every game, and whatever a ruleset calls its foes."""

from collections.abc import Callable
from functools import cache
from typing import Any

from nightref._commands.characters import create, edit, retire
from nightref._engine.turn import Turn
from nightref._errors import Refusal
from nightref._rules.character import Character, find_character
from nightref._rules.commands import Plugin
from nightref._rules.sheets import meters_of, whole_sheet
from nightref._rules.speech import Bold, Code, joined
from nightref._typed.signature import Text


@cache
def cast_commands(kind: str, *, foe: bool) -> Plugin:
    plugin = Plugin(kind)

    def of_kind(t: Turn) -> list[Character[Any]]:
        return [character for character in t.characters if character.kind == kind]

    def named(t: Turn, name: str) -> Character[Any]:
        return find_character(name, of_kind(t), sees_hidden=True, what=kind)

    def new(t: Turn, name: str = "", /, **values: str) -> None:
        """Make one, with a secret sheet. Best sent in private. Alone, it gives an example."""
        name = name or values.pop("name", "")
        if not name:
            t.confide("For example:", Code(t.example_of(plugin._commands[f"{kind} new"])))
            return
        character = create(t, name, kind, values)
        t.confide(Bold(character.name), "waits in the wings:", whole_sheet(t, character))

    def set_(t: Turn, name: str, /, **values: str) -> None:
        """Change its secret sheet."""
        character = named(t, name)
        t.announce_edit(character, edit(t, character, values) or "changed")

    def list_(t: Turn) -> None:
        """List them, in private."""
        described = [
            [
                Bold(c.name),
                ", ".join([*meters_of(t, c), *["out"] * c.out, *["here"] * (c in t.present)]),
            ]
            for c in of_kind(t)
        ]
        if described:
            t.confide(joined(described, ";"), ".")
        else:
            t.confide("None yet. Make one with", Code(f"!{kind} new"))

    def remove(t: Turn, name: Text) -> None:
        """Remove it from the campaign."""
        t.secret = True
        character = named(t, name)
        if character in t.present:
            t.say(character, "is gone.")
        else:
            t.confide(character, "is removed.")
        retire(t, character)

    def enter(t: Turn, name: Text) -> None:
        """Bring it into the scene, until it leaves or the scene ends."""
        character = named(t, name)
        if character.out or character in t.present:
            t.secret = not character.known
            raise Refusal(f"{character} is {'out' if character.out else 'here already'}.")
        t._game.present = [*(id for id in t._game.present if id != character.id), character.id]
        t.say(character, "is here.")
        t._hook("enter", character)
        t._ledger.settle(character.name)

    def leave(t: Turn, name: Text = "") -> None:
        """Take it out of the scene."""
        if not t.present:
            raise Refusal(f"No {kind} is in the scene.")
        if not name and len(t.present) > 1:
            raise Refusal(f"Several are here. Say which: !{kind} leave NAME")
        character = named(t, name) if name else t.present[0]
        if character not in t.present:
            t.secret = not character.known
            raise Refusal(f"{character} is not in the scene.")
        t._game.present.remove(character.id)
        t.say(character, "withdraws.")

    handlers: list[Callable[..., None]] = [new, set_, list_, remove]
    for handler in [*handlers, enter, leave] if foe else handlers:
        name = f"{kind} {handler.__name__.rstrip('_')}"
        plugin.command(name=name, gm=True, secret=handler in (new, set_))(handler)
    return plugin
