"""An expression as understood: immutable values, what each part means, and how it is written."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from nightref._base.errors import Refusal
from nightref._dice.effects import Modifiers, Number
from nightref._dice.limits import bounded

make = tuple.__new__
"""Makes a named tuple from all its fields, twice as fast as its class. For the commonest rolls."""

DIVISIONS: dict[str, Callable[[Number, Number], Number]] = {
    "/": operator.floordiv,
    "//": operator.floordiv,
    "%": operator.mod,
    "÷": Fraction,  # what `/` is read as inside one of `ROUNDINGS`
}
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, **DIVISIONS}
ROUNDINGS: dict[str, Callable[[list[Number]], Number]] = {
    "floor": lambda values: math.floor(values[0]),
    "ceil": lambda values: math.ceil(values[0]),
    "round": lambda values: math.floor(values[0] + Fraction(1, 2)),
}
FUNCTIONS: dict[str, Callable[[list[Number]], Number]] = {
    "": lambda values: values[0],
    "-": lambda values: -values[0],
    "abs": lambda values: max(values[0], -values[0]),
    "min": min,
    "max": max,
    **ROUNDINGS,
}


class Dice(NamedTuple):
    """A group of like dice, such as `4d6kh3`."""

    size: int
    lowest: int
    highest: int
    modifiers: Modifiers | None = None

    def __str__(self) -> str:
        highest = self.highest
        # In chat, a bare d66 is tens and units.
        text = f"{self.size}d{'F' if self.lowest != 1 else '(66)' if highest == 66 else highest}"
        return text + self.modifiers.written(highest) if self.modifiers else text


class Chain(NamedTuple):
    """Operators of one precedence, from left to right. Flat, so that length adds no depth."""

    first: "Node"
    steps: tuple[tuple[str, "Node"], ...]

    def __str__(self) -> str:
        return str(self.first) + "".join([f"{sign}{node}" for sign, node in self.steps])


class Function(NamedTuple):
    """One of `FUNCTIONS`. Plain brackets are the one with no name, and negation is `-`."""

    name: str
    arguments: tuple["Node", ...]

    def around(self, arguments: str) -> str:
        return f"-{arguments}" if self.name == "-" else f"{self.name}({arguments})"

    def __str__(self) -> str:
        return self.around(",".join(map(str, self.arguments)))


class Listed(NamedTuple):
    """Rolls whose totals are kept, dropped or counted as if each were a die: `{2d6,1d12}kh1`."""

    members: tuple["Node", ...]
    modifiers: Modifiers | None = None

    def around(self, members: str) -> str:
        return f"{{{members}}}{self.modifiers.written() if self.modifiers else ''}"

    def total(self, values: list[Number]) -> Number:
        modifiers = self.modifiers or Modifiers()
        return bounded(sum(map(modifiers.worth, sorted(values)[modifiers.kept(len(values))])))

    def __str__(self) -> str:
        return self.around(",".join(map(str, self.members)))


class EachDie(Listed):
    """A list whose members are the single dice of one sum: `{4d6+3d8}k4`."""

    __slots__ = ()


class Tagged(NamedTuple):
    """A part with words that change nothing: `2d6[fire]`."""

    node: "Node"
    tag: str

    def __str__(self) -> str:
        return f"{self.node}[{self.tag}]"


Node: TypeAlias = int | Dice | Chain | Function | Listed | Tagged


class Expression(NamedTuple):
    """What one roll works out: a value, and for a test a comparison with a target."""

    value: Node
    comparison: str = ""
    target: Node = 0

    def __str__(self) -> str:
        if self.comparison:
            # Without the space, the comparison could belong to an explosion.
            return f"{self.value} {self.comparison} {self.target}"
        return str(self.value)


def calculate(left: Number, sign: str, right: Number) -> Number:
    if not right and sign in DIVISIONS:
        raise Refusal("I cannot divide by zero.")
    result: Number = left + right if sign == "+" else OPERATORS[sign](left, right)
    return bounded(result)


def children(node: Chain | Function | Listed | Tagged) -> tuple[Node, ...]:
    if isinstance(node, Chain):
        return (node.first, *[operand for _, operand in node.steps])
    if isinstance(node, Function):
        return node.arguments
    return node.members if isinstance(node, Listed) else (node.node,)


def rebuilt(node: Chain | Function | Listed | Tagged, parts: Sequence[Node]) -> Node:
    """The same node with other `children`."""
    if isinstance(node, Chain):
        signs = [sign for sign, _ in node.steps]
        return Chain(parts[0], tuple(zip(signs, parts[1:], strict=True)))
    if isinstance(node, Function):
        return Function(node.name, tuple(parts))
    if isinstance(node, Listed):
        return node._replace(members=tuple(parts))
    return Tagged(parts[0], node.tag)


def with_advantage(node: Node, selection: str) -> Node | None:
    """The node with its first plain d20 thrown twice, or None if it has no such die."""
    if isinstance(node, Dice):
        own = node.modifiers or Modifiers()
        if node[:3] != (1, 1, 20) or own.selections or own.dropped:
            return None
        twice = Dice(2, 1, 20, own._replace(selections=((selection, 1),)))
        return twice if own.explosion in ("", "!!") else None
    if isinstance(node, int | EachDie):
        return None
    parts = list(children(node))
    if isinstance(node, Listed) and node.modifiers and len(parts) == 1:
        return None
    for place, part in enumerate(parts):
        if changed := with_advantage(part, selection):
            parts[place] = changed
            return rebuilt(node, parts)
    return None


def groups(node: Node) -> list[Dice]:
    """Every group of dice, from left to right."""
    if isinstance(node, int):
        return []
    if isinstance(node, Dice):
        return [node]
    found = []
    for child in children(node):
        found += groups(child)
    return found


def size_of(expression: Expression) -> int:
    """How many dice an expression throws at first."""
    return sum(dice.size for dice in groups(expression.value) + groups(expression.target))


def constant(node: Node | Fraction) -> Number | None:
    """The value of arithmetic, or None if it holds dice."""
    if isinstance(node, (int, Fraction)):
        return node
    if isinstance(node, Dice):
        return None
    values = []
    for child in children(node):
        if (value := constant(child)) is None:
            return None
        values.append(value)
    if isinstance(node, Function):
        return FUNCTIONS[node.name](values)
    if isinstance(node, Listed):
        return node.total(values)
    total = values[0]
    if isinstance(node, Chain):
        for (sign, _), value in zip(node.steps, values[1:], strict=True):
            total = calculate(total, sign, value)
    return total
