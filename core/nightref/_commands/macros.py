"""Names for rolls. A macro is expanded once and never inside another, so none can loop."""

import re

from nightref import _dice
from nightref._commands.registry import core
from nightref._engine.turn import Turn
from nightref._errors import Refusal
from nightref._rules.speech import Code, joined
from nightref._typed.signature import Text
from nightref._typed.words import pick, shorten

MAX_MACROS = 50

_NAME = r"[^\W\d_]\w{0,29}"
_OPERAND = re.compile(rf"(^(?:\d+ ?#|\d+ |x\d+ )? ?|[-+*/(,;] ?)({_NAME})(?![\w(])")
_DICE_WORD = re.compile(r"d(\d.*|f)?|x\d+|min|max|abs|adv|dis")
_RESERVED = ("set", "add", "table", "remove", "list", "check")


def expand(t: Turn, dice: str) -> str:
    """The roll with its macros written out."""
    if dice[:1].isdigit() and not _OPERAND.search(dice):
        return dice
    macros = _usable(t)
    repeats = re.match(r"\d+ ?#", dice)
    start = repeats.end() if repeats else 0
    expression, mark, label = dice[start:].partition("#")
    labels = []

    def substitute(match: re.Match[str]) -> str:
        if match[2].lower() not in macros:
            return match[0]
        body, _, own_label = macros[match[2].lower()].partition(" # ")
        labels.append(own_label)
        before, after = match[1].strip()[-1:], match.string[match.end() :].strip()[:1]
        in_arithmetic = (before and before in "-*/") or (after and after in "*/×")
        return f"{match[1]}({body})" if in_arithmetic else match[1] + body

    written = _OPERAND.sub(substitute, dice[:start] + expression)
    if mark:
        return f"{written}#{label}"
    return f"{written} # {labels[0]}" if len(labels) == 1 and labels[0] else written


@core.command
def macro(t: Turn, definition: Text = "") -> None:
    """Name a roll, then make it with !roll NAME. Alone, list them. Example: !macro axe 1d8+3"""
    name, dice = _split(definition.removeprefix("add "))
    if dice:
        macro_set(t, f"{name} {dice}")
    elif name:
        name = pick(name, _usable(t), "macro")
        t.answer_here(f"{name} is {_usable(t)[name]}. Roll it with", Code(f"!roll {name}"))
    else:
        macro_list(t)


def _usable(t: Turn) -> dict[str, str]:
    return (t.desk.macros if t.campaign else {}) | t.profile.macros


def _split(definition: str) -> tuple[str, str]:
    name, dice = [*re.split(r" ?= ?| ", definition, maxsplit=1), ""][:2]
    return name.lower(), dice.strip('"') if dice.count('"') == 2 and dice[0] == dice[-1] else dice


@core.command
def macro_list(t: Turn) -> None:
    """List your macros and the table's."""
    for title, macros in (
        ("Yours:", t.profile.macros),
        ("The table's:", t.campaign and t.desk.macros),
    ):
        if macros:
            t.answer_here(title, joined([[Code(n), macros[n]] for n in sorted(macros)], ";"), ".")
    if not t._sayings:
        t.answer_here("No macros yet. Make one:", Code("!macro set axe 1d8+3"))


@core.command
def macro_set(t: Turn, definition: Text) -> None:
    """Name a roll, for yourself at every table. Example: !macro set axe 1d8+3"""
    name = _define(t, t.profile.macros, *_split(definition))
    t.save_profile()
    t.answer_here("Saved. Roll it with", Code(f"!roll {name}"))


@core.command(gm=True)
def macro_table(t: Turn, definition: Text) -> None:
    """Name a roll for everyone at this table. Example: !macro table panic 2d6+1"""
    name = _define(t, t.desk.macros, *_split(definition))
    t.say("Anyone may now", Code(f"!roll {name}"), f"for {t.desk.macros[name]}.")


@core.command
def macro_remove(t: Turn, name: str) -> None:
    """Remove one of your macros, or as a GM one of the table's. Example: !macro remove axe"""
    name = pick(name, [*t.profile.macros, *(t.desk.macros if t.campaign else ())], "macro")
    if t.profile.macros.pop(name, None):
        t.save_profile()
        t.answer_here(f"Your macro {name} is gone.")
    else:
        t.require_gm("remove the table's macros")
        del t.desk.macros[name]
        t.say(f"The table's macro {name} is gone.")


def _define(t: Turn, macros: dict[str, str], name: str, dice: str) -> str:
    if not re.fullmatch(_NAME, name) or _DICE_WORD.fullmatch(name) or name in _RESERVED:
        raise Refusal(f'"{shorten(name)}" cannot name a macro. Use one word that is not dice.')
    if name not in macros and len(macros) >= MAX_MACROS:
        raise Refusal(f"That is over the limit of {MAX_MACROS} macros. Remove one first.")

    def sheet_number(word: str) -> int:
        if word.lower() == name:
            raise Refusal(f"The macro {name} cannot use itself.")
        return 1  # whatever the sheet holds when it is rolled

    if not dice:
        raise Refusal(f"The dice are missing. Example: !macro set {name} 1d8+3")
    written = expand(t, dice)
    request = _dice.parse(written, sheet_number)
    if not re.search(r"d[\d%F]", str(request.parts[0].expression)):
        raise Refusal(f"A macro must roll dice. Example: !macro set {name} 1d8+3")
    label = request.parts[-1].label
    expression = written.removesuffix(label).rstrip(" #")
    macros[name] = f"{expression} # {label}" if label and written.endswith(label) else written
    return name
