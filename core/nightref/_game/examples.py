"""Lines to copy, fitted to the game that is being played.

The core knows no game, so its examples leave blanks such as `{check}` for the ruleset to fill.
"""

import re
from collections.abc import Sequence

from nightref._game.cast import Cast
from nightref._parsing.words import fold, quote
from nightref._rules.declarations import Command, Rules
from nightref._rules.menu import usage_of

_NPC = "Guard"
_BLANK = re.compile(r"\{(command|check|sheet|foe|foe sheet|stat|fact)\}")
_SOMEONE = "Ida"


def example_of(
    command: Command, rules: Rules | None, party: Sequence[str] = (), *, gm: bool = False
) -> str:
    """A line to copy, which names someone of the party if there is one."""
    example = (gm and command.gms_example) or command.example
    if not example:
        return f"!{command.name}" if command.gms_example else usage_of(command)
    if rules is None:
        return usage_of(command) if _BLANK.search(example) else example
    stock = rules.example.partition(" ")[0]
    someone = quote(party[0]) if party else stock
    example = " ".join(
        someone if word in (_SOMEONE, stock) and word not in party else word
        for word in example.split(" ")
    )
    return _BLANK.sub(lambda blank: _filling(blank[1], command, rules, party), example)


def names_for_examples(cast: Cast) -> list[str]:
    """The party's names, with those who are out last."""
    return [character.name for character in sorted(cast.party(), key=lambda c: c.out)]


def check_terms(rules: Rules) -> str:
    """What may follow `!check`."""
    check = rules.check
    return (check.example or usage_of(check)).removeprefix("!check").strip() if check else ""


def unused_sheet(rules: Rules, party: Sequence[str]) -> str:
    """The ruleset's example, under a name that no player's character has."""
    name, _, values = rules.example.partition(" ")
    taken = set(map(fold, party))
    names = (name, "Mara", "Tom", "Nell", "Otto", "June", *(f"{name}{n}" for n in range(2, 202)))
    return f"{next(name for name in names if fold(name) not in taken)} {values}".strip()


def _filling(blank: str, command: Command, rules: Rules, party: Sequence[str]) -> str:
    is_npc = not rules.foe or command.name.startswith("npc ")
    values = rules.example.partition(" ")[2]
    foe = f"{_NPC} {values}".strip() if is_npc else rules.foe_example
    match blank:
        case "command":
            return command.name
        case "check":
            return check_terms(rules)
        case "sheet":
            return unused_sheet(rules, party)
        case "foe sheet":
            return foe
        case "foe":
            return foe.partition(" ")[0]
    pair = re.search(r"(\w+)=(\d+)", foe if command.gm else values)
    if blank == "fact":
        return pair[1] if pair else "name"
    # One less than the example's, so that it changes a sheet which was copied from that.
    return f"{pair[1]}={abs(int(pair[2]) - 1)}" if pair else "name=Ivy"
