"""A tree in which names and tests are nodes, and how it gets its numbers."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from nightref._dice.effects import COMPARISONS, Number
from nightref._dice.formula import Formula, expression_of, formula_of
from nightref._dice.tree import (
    FUNCTIONS,
    Chain,
    Dice,
    Expression,
    Function,
    Listed,
    Node,
    calculate,
    children,
    constant,
    rebuilt,
)

Meaning: TypeAlias = Callable[[Any], Any]
"""The numbers of the moment -> a whole number, or a `Formula` for a name that stands for dice."""


class OpenFormula:
    """What `read_formula` gives, and each of its parts. It takes `numbers` as its names do."""

    kind: str
    """`name`, `and`, `or`, `not` or a function such as `if`. It is empty for arithmetic."""
    text: str
    """As it is written. Of a function, what stands in its brackets."""
    parts: Sequence["OpenFormula"]
    """Its arguments, or the names, tests and functions in its arithmetic, from left to right."""
    value: Callable[[Any], int]
    """`value(numbers)` is what it comes to, if it holds no dice. A test comes to 1 or 0."""

    def __init__(self, kind: str, text: str, parts: Sequence["OpenFormula"] = ()) -> None:
        self.kind, self.text, self.parts = kind, text, parts

    def formula(self, numbers: Any) -> Formula:
        """With every name and test worked out, ready to roll."""
        return self.given(self.value(numbers))

    def given(self, *values: int | Formula) -> Formula:
        """For arithmetic: the same with these in place of its `parts`."""
        return formula_of(Expression(_node_of(values[0])))


class Later(NamedTuple):
    """A node that can be made only when its parts have numbers, such as `(cool)d6`."""

    make: Callable[..., Any]
    parts: tuple[Any, ...]


class Joined(OpenFormula):
    def __init__(self, kind: str, text: str, parts: Sequence[OpenFormula]) -> None:
        super().__init__(kind, text, parts)
        tests, every = [part.value for part in parts], kind == "and"

        def value(numbers: Any) -> int:
            for test in tests:
                if bool(test(numbers)) != every:
                    return int(not every)
            return int(every)

        self.value = value


class Denied(OpenFormula):
    def __init__(self, text: str, test: OpenFormula) -> None:
        super().__init__("not", text, [test])
        self.value = lambda numbers: int(not test.value(numbers))


class Branching(OpenFormula):
    """`if(test, this, that)`. Only the branch that is taken is worked out."""

    def __init__(self, text: str, parts: Sequence[OpenFormula]) -> None:
        super().__init__("if", text, parts)
        test, this, that = (part.value for part in parts)
        self.value = lambda numbers: (this if test(numbers) else that)(numbers)

    def formula(self, numbers: Any) -> Formula:
        test, this, that = self.parts
        return (this if test.value(numbers) else that).formula(numbers)


class Arithmetic(OpenFormula):
    """`finish` puts the whole expression to its last checks, once it has its numbers."""

    def __init__(
        self, text: str, expression: Expression, finish: Callable[[Expression], Expression]
    ) -> None:
        left, comparison, right = self.expression = expression
        super().__init__("", text, [*open_parts(left), *open_parts(right)])
        self._finish = finish
        self._meanings = [p.formula if p.kind == "if" else p.value for p in self.parts]
        self.value = total = _compiled(left)
        if comparison:
            holds, target = COMPARISONS[comparison], _compiled(right)
            self.value = lambda numbers: int(holds(total(numbers), target(numbers)))

    def formula(self, numbers: Any) -> Formula:
        return _given(self, *[meaning(numbers) for meaning in self._meanings])

    def given(self, *values: int | Formula) -> Formula:
        (left, comparison, right), nodes = self.expression, map(_node_of, values)
        filled = Expression(_filled(left, nodes), comparison, _filled(right, nodes))
        return formula_of(self._finish(filled))


_given = lru_cache(2048)(Arithmetic.given)
"""A table's numbers recur, and tidying a formula costs more than rolling it."""


def open_parts(node: Any) -> Iterator[OpenFormula]:
    if isinstance(node, OpenFormula):
        yield node
    elif not isinstance(node, int | Dice):
        for child in node.parts if isinstance(node, Later) else children(node):
            yield from open_parts(child)


def _node_of(value: int | Formula) -> Node:
    if isinstance(value, int):
        return int(value)
    return Function("", (expression_of(value).value,)) if value.value is None else value.value


def _filled(node: Any, nodes: Iterator[Node]) -> Any:
    """With the next of the nodes for each of its `open_parts`."""
    if isinstance(node, OpenFormula):
        return next(nodes)
    if isinstance(node, int | Dice):
        return node
    if isinstance(node, Later):
        return node.make(*[_filled(part, nodes) for part in node.parts])
    return rebuilt(node, [_filled(child, nodes) for child in children(node)])


def _compiled(node: Any) -> Meaning:
    """What works out a node that holds no dice. The odds call it many thousands of times."""
    if isinstance(node, OpenFormula):
        return node.value
    if isinstance(node, int | Dice):
        return lambda _: node
    parts = [*map(_compiled, node.parts if isinstance(node, Later) else children(node))]
    if isinstance(node, Later):
        return lambda numbers: constant(node.make(*[part(numbers) for part in parts]))
    if isinstance(node, Chain):
        return _chained(parts[0], list(zip([s for s, _ in node.steps], parts[1:], strict=True)))
    if isinstance(node, Listed) or (isinstance(node, Function) and node.name):
        function = node.total if isinstance(node, Listed) else FUNCTIONS[node.name]
        return lambda numbers: function([part(numbers) for part in parts])
    return parts[0]


def _chained(first: Meaning, steps: list[tuple[str, Meaning]]) -> Meaning:
    def value(numbers: Any) -> Number:
        total: Number = first(numbers)
        for sign, operand in steps:
            total = calculate(total, sign, operand(numbers))
        return total

    return value
