"""Names for rolls. A macro is expanded once and never inside another, so none can loop."""

import re

from nightref import _dice
from nightref._base.errors import Refusal
from nightref._base.model import Model
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.speech import Code, joined
from nightref._parsing.signature import Text
from nightref._parsing.words import pick, plainly, shorten, unquoted

MAX_MACROS = 50

_NAME = r"[^\W\d_]\w{0,29}"
_OPERAND = re.compile(
    r"(^(?:\d+ ?#|\d+ (?!plus |minus )|x\d+ )? ?|[-+*/({,;] ?| (?:and|plus|minus) )"
    rf"({_NAME})(?![\w(]|[^\[]*\])"
)
_DICE_WORD = re.compile(r"d(\d.*|f)?|x\d+|min|max|abs|adv|dis")
_BINDS_TIGHTLY = re.compile(
    r"\\*[*/%＊／％×✕✖∗⋅·÷∕⁄➗]|(?:[xｘ]|times) ?(?:-?[\d(]|d\d)|divided by", re.I
)
_COMMENT = re.compile(r"(#|//(?! ?(?:-?[\d(]|[dD]\d))|\\ )")
_RESERVED = ("set", "add", "table", "remove", "list", "check")


class Macros(Model):
    dice: dict[str, str] = {}
    """The table's macros, by name."""


feature = Feature("macros", topic="dice")
MACROS = feature.lasting(Macros, secret=False)


def expand(g: Game, dice: str) -> str:
    """The roll with its macros written out."""
    plain = plainly(dice)
    if plain[:1].isdigit() and not _OPERAND.search(plain):
        return dice
    macros = _usable(g)
    if not any(match[2].lower() in macros for match in _OPERAND.finditer(plain)):
        return dice
    repeats = re.match(r"\d+ ?#", plain)
    start = repeats.end() if repeats else 0
    expression, mark, label = [*_COMMENT.split(plain[start:], maxsplit=1), "", ""][:3]
    labels = []

    def substitute(match: re.Match[str]) -> str:
        if match[2].lower() not in macros:
            return match[0]
        earlier = match.string[: match.start()].rpartition(" ")[2].lower()
        if match[1] == " and " and earlier.isalpha() and earlier not in macros:
            return match[0]  # in a label, as in `2d6 sword and axe`
        body, _, own_label = macros[match[2].lower()].partition(" # ")
        labels.append(own_label)
        before, after = match[1].strip(), match.string[match.end() :].strip()
        in_arithmetic = before in ("-", "*", "/", "minus") or _BINDS_TIGHTLY.match(after)
        return f"{match[1]}({body})" if in_arithmetic else match[1] + body

    written = _OPERAND.sub(substitute, plain[:start] + expression)
    if mark:
        return written + mark + dice[len(dice) - len(label) :]
    return f"{written} # {labels[0]}" if len(labels) == 1 and labels[0] else written


@feature.command(taught={"dice": 40})
def macro(g: Game, definition: Text = "") -> None:
    """Name a roll, then make it with !roll NAME. Alone, list them. Example: !macro axe 1d8+3"""
    name, dice = _split(definition.removeprefix("add "))
    if dice:
        macro_set(g, f"{name} {dice}")
    elif name:
        name = pick(name, _usable(g), "macro")
        g.voice.answer_here(
            "{name} is {dice}. Roll it with {command}",
            name=name,
            dice=_usable(g)[name],
            command=Code(f"!roll {name}"),
        )
    else:
        macro_list(g)


def _usable(g: Game) -> dict[str, str]:
    return _of_the_table(g) | g.origin.profile.macros


def _of_the_table(g: Game) -> dict[str, str]:
    return g.lasting.read(MACROS).dice if g.at_table else {}


def _listed(macros: dict[str, str]) -> list[object]:
    return joined([[Code(name), macros[name]] for name in sorted(macros)], ";")


def _split(definition: str) -> tuple[str, str]:
    name, dice = [*re.split(r" ?[=＝] ?| ", definition, maxsplit=1), ""][:2]
    return plainly(name).lower(), unquoted(dice)


@feature.command
def macro_list(g: Game) -> None:
    """List your macros and the table's."""
    own, shared = g.origin.profile.macros, _of_the_table(g)
    if own:
        g.voice.answer_here("Yours: {macros}.", macros=_listed(own))
    if shared:
        g.voice.answer_here("The table's: {macros}.", macros=_listed(shared))
    if not (own or shared):
        g.voice.answer_here(
            "No macros yet. Make one: {command}", command=Code("!macro set axe 1d8+3")
        )


@feature.command
def macro_set(g: Game, definition: Text) -> None:
    """Name a roll, for yourself at every table. Example: !macro set axe 1d8+3"""
    name = _define(g, g.origin.profile.macros, *_split(definition))
    g.services.save_profile(g.origin)
    g.voice.answer_here("Saved. Roll it with {command}", command=Code(f"!roll {name}"))


@feature.command(gm=True)
def macro_table(g: Game, definition: Text) -> None:
    """Name a roll for everyone at this table. Example: !macro table panic 2d6+1"""
    name = _define(g, g.lasting.edit(MACROS).dice, *_split(definition))
    g.voice.say(
        "Anyone may now {command} for {dice}.",
        command=Code(f"!roll {name}"),
        dice=_of_the_table(g)[name],
    )


@feature.command
def macro_remove(g: Game, name: str) -> None:
    """Remove one of your macros, or as a GM one of the table's. Example: !macro remove axe"""
    name = pick(name, [*g.origin.profile.macros, *_of_the_table(g)], "macro")
    if g.origin.profile.macros.pop(name, None):
        g.services.save_profile(g.origin)
        g.voice.answer_here("Your macro {name} is gone.", name=name)
    else:
        g.require_gm("Only a GM can remove the table's macros.")
        del g.lasting.edit(MACROS).dice[name]
        g.voice.say("The table's macro {name} is gone.", name=name)


def _define(g: Game, macros: dict[str, str], name: str, dice: str) -> str:
    if not re.fullmatch(_NAME, name) or _DICE_WORD.fullmatch(name) or name in _RESERVED:
        raise Refusal(
            '"{name}" cannot name a macro. Use one word that is not dice.', name=shorten(name)
        )
    if name not in macros and len(macros) >= MAX_MACROS:
        raise Refusal("That is over the limit of {most} macros. Remove one first.", most=MAX_MACROS)

    def sheet_number(word: str) -> int:
        if word.lower() == name:
            raise Refusal("The macro {name} cannot use itself.", name=name)
        return 1  # whatever the sheet holds when it is rolled

    if not dice:
        raise Refusal("The dice are missing. Example: !macro set {name} 1d8+3", name=name)
    written = expand(g, dice)
    request = _dice.parse(written, sheet_number)
    if not _dice.mentions_dice(str(request.parts[0].expression)):
        raise Refusal("A macro must roll dice. Example: !macro set {name} 1d8+3", name=name)
    label = request.parts[-1].label
    expression = written.removesuffix(label).rstrip(" #/\\")
    macros[name] = f"{expression} # {label}" if label and written.endswith(label) else written
    return name
