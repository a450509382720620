"""The exact distribution of an expression. Only the worker process imports this, and icepool."""

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from math import comb, lcm
from typing import Any, NamedTuple, TypeAlias

import icepool  # type: ignore[import-untyped]

from nightref._base.errors import Refusal
from nightref._dice.effects import COMPARISONS, Modifiers, Number, meets
from nightref._dice.limits import MAX_DICE, TOO_LARGE, bounded
from nightref._dice.tree import (
    DIVISIONS,
    FUNCTIONS,
    OPERATORS,
    Dice,
    Expression,
    Function,
    Listed,
    Node,
    Tagged,
    groups,
)

Spread: TypeAlias = icepool.Die[int]

_LEFT_OVER = Fraction(1, 100_000)
"""Less than this much of all the chance lies in explosions that are not followed."""
# Estimates, which refuse at once what would certainly run into the deadline or the memory cap.
_MAX_OUTCOMES = 200_000
_MAX_STEPS = 5_000_000
_MAX_BITS = 100_000_000


def weights(expression: Expression, further: int = 0) -> dict[int, int]:
    """Each total with its weight; 1 and 0 for a test. `further` follows more explosions."""
    value, comparison, target = expression
    exploding = sum(
        dice.size
        for dice in groups(value) + groups(target)
        if dice.modifiers and dice.modifiers.explode
    )
    weigher = _Weigher(_LEFT_OVER / max(exploding, 1), further)
    spread = weigher.spread(value)
    if comparison:
        spread = _combine(COMPARISONS[comparison], spread, weigher.spread(target))
        return {1: spread.quantity(True), 0: spread.quantity(False)}
    _afford(bits=len(spread) * spread.denominator().bit_length())
    return dict(spread.items())


class _Split(NamedTuple):
    """A die, parted into the faces that explode and those that do not."""

    chance: Fraction
    exploding: Spread
    ending: Spread

    @classmethod
    def of(cls, die: Spread, modifiers: Modifiers, value: Callable[[int], Number]) -> "_Split":
        sides: tuple[Counter[Number], Counter[Number]] = Counter(), Counter()
        for face, weight in die.items():
            sides[meets(face, modifiers.explode)][value(face)] += weight
        ending, exploding = map(icepool.Die, sides)
        return cls(Fraction(sides[True].total(), die.denominator()), exploding, ending)

    def then(self, extra: Spread) -> Spread:
        """The die, with `extra` added whenever it explodes."""
        exploded = _combine(OPERATORS["+"], self.exploding, extra)
        return _mix([(exploded, self.chance), (self.ending, 1 - self.chance)])


class _Weigher(NamedTuple):
    left_over: Fraction
    """For each die that can explode."""
    further: int

    def spread(self, node: Node) -> Spread:
        if isinstance(node, int):
            return icepool.Die([node])
        if isinstance(node, Dice):
            return _bounded(self._group(node))
        if isinstance(node, Tagged):
            return self.spread(node.node)
        if isinstance(node, Listed):
            return _bounded(self._list(node))
        if isinstance(node, Function):
            first, *others = map(self.spread, node.arguments)
            for other in others:
                first = (icepool.lowest if node.name == "min" else icepool.highest)(first, other)
            function = FUNCTIONS[node.name]
            return _valued(first, lambda total: function([total])) if node.name else first
        total = self.spread(node.first)
        for sign, operand in node.steps:
            other = self.spread(operand)
            if sign in DIVISIONS and other.quantity(0):
                raise Refusal("I cannot divide by zero, and this roll could.")
            total = _bounded(_combine(_divide if sign == "÷" else OPERATORS[sign], total, other))
        return total

    def _list(self, node: Listed) -> Spread:
        modifiers = node.modifiers or Modifiers()
        members = [self.spread(member) for member in node.members]
        if modifiers.selections:
            return _selected(Counter(members), modifiers)
        total, *others = [_valued(member, modifiers.worth) for member in members]
        for other in others:
            total = _combine(OPERATORS["+"], total, other)
        return total

    def _group(self, dice: Dice) -> Spread:
        size, lowest, highest, _ = dice
        if not size:
            return icepool.Die([0])
        _afford(outcomes=highest - lowest)
        modifiers = dice.modifiers or Modifiers()
        if modifiers.explosion == "ra":
            raise Refusal("I cannot work out the odds of ra. Try !o, which lets each die explode.")
        fresh: Spread = icepool.Die(dict.fromkeys(range(lowest, highest + 1), 1))
        die = _rerolled(fresh, modifiers)
        if modifiers.explosion == "!!":
            die = self._exploded(die, fresh, modifiers, int)
        elif modifiers.explosion and modifiers.selections:
            pools = self._pools(size, die, fresh, modifiers)
            return _mix([(_selected(pool, modifiers), chance) for pool, chance in pools])
        elif modifiers.explosion:
            return _sum(size, self._exploded(die, fresh, modifiers, modifiers.worth))
        if modifiers.selections:
            return _selected(Counter({die: size}), modifiers)
        return _sum(size, _valued(die, modifiers.worth) if modifiers.revalues else die)

    def _exploded(
        self, die: Spread, fresh: Spread, modifiers: Modifiers, worth: Callable[[int], Number]
    ) -> Spread:
        """The worth of one die together with all that it sets off."""

        def extra_worth(face: int) -> Number:
            return worth(face - (modifiers.explosion == "!p"))

        first = _Split.of(die, modifiers, worth)
        if modifiers.explosion == "!o":
            return first.then(_valued(fresh, worth))
        extra = _Split.of(fresh, modifiers, extra_worth)
        depth, left = 0, first.chance * extra.chance
        while left >= self.left_over:
            depth, left = depth + 1, left * extra.chance
            if depth > MAX_DICE:
                raise Refusal(TOO_LARGE)
        tail = _valued(fresh, extra_worth)
        for _ in range(depth + self.further):
            tail = extra.then(tail)
        return first.then(tail)

    def _pools(
        self, size: int, die: Spread, fresh: Spread, modifiers: Modifiers
    ) -> Iterator[tuple[Counter[Spread], Fraction]]:
        """Each pool that explosions can leave to choose from, with its chance.

        If `chains` of the first dice explode, and `more` of the extra dice do, then the pool is
        those, the first dice that did not explode, and the die that ends each chain.
        """
        first = _Split.of(die, modifiers, int)
        again = Modifiers() if modifiers.explosion == "!o" else modifiers
        extra = _Split.of(fresh, again, lambda face: face - (modifiers.explosion == "!p"))
        for chains in range(size + 1):
            share = (
                comb(size, chains) * first.chance**chains * (1 - first.chance) ** (size - chains)
            )
            left, more, further = share, 0, self.further
            while left:
                ways = comb(chains + more - 1, more) if chains else 1
                chance = share * ways * extra.chance**more * (1 - extra.chance) ** chains
                if left - chance < self.left_over:
                    # The last pool stands in for all the larger ones, so that no chance is lost.
                    chance, further = chance if further else left, further - 1
                pool = Counter({first.ending: size - chains})
                pool[first.exploding] += chains
                pool[extra.exploding] += more
                pool[extra.ending] += chains
                yield +pool, chance
                left, more = left - chance, more + 1


def _rerolled(fresh: Spread, modifiers: Modifiers) -> Spread:
    conditions = modifiers.reroll + modifiers.reroll_once
    if not conditions:
        return fresh
    standing = [face for face in fresh if not meets(face, conditions)]
    settled = [face for face in fresh if not meets(face, modifiers.reroll)]
    chance = Fraction(len(standing), len(fresh))
    return _mix([(icepool.Die(standing), chance), (icepool.Die(settled), 1 - chance)])


def _selected(pool: Counter[Spread], modifiers: Modifiers) -> Spread:
    kept = modifiers.kept(pool.total())
    number, faces = kept.stop - kept.start, sum(map(len, pool))
    if not number:
        return icepool.Die([0])
    if number == 1 and len(pool) == 1 and kept.start in (0, pool.total() - 1):
        # The best or worst of like dice, for which icepool has a much quicker way.
        [(die, size)] = pool.items()
        return _valued(die.highest(size) if kept.start else die.lowest(size), modifiers.worth)
    _afford(steps=faces * number**2 * (number if modifiers.successes else faces * number) // 20)
    chosen: Any = icepool.Pool(pool)[kept]
    spread: Spread = chosen.sum(modifiers.worth if modifiers.revalues else None)
    return spread


def _sum(size: int, die: Spread) -> Spread:
    """The sum of like dice, by J. C. P. Miller's recurrence for the power of a polynomial.

    It takes a step for each total and face, where icepool takes one for each pair of totals.
    """
    if size == 1:
        return die
    (lowest, first), *rest = die.items()
    span = size * (die.max_outcome() - lowest)
    _afford(span, span * len(rest), span * size * die.denominator().bit_length())
    terms = [(face - lowest, weight) for face, weight in rest]
    sums = [first**size]
    for k in range(1, span + 1):
        total = sum([((size + 1) * i - k) * weight * sums[k - i] for i, weight in terms if i <= k])
        sums.append(total // (k * first))
    return icepool.Die({size * lowest + k: weight for k, weight in enumerate(sums) if weight})


def _valued(die: Spread, value: Callable[[int], Number]) -> Spread:
    return icepool.Die(list(map(value, die)), times=die.quantities())


def _combine(operation: Callable[[Any, Any], Any], left: Spread, right: Spread) -> Spread:
    _afford(steps=len(left) * len(right))
    spread: Spread = operation(left, right)
    _afford(outcomes=len(spread))
    return spread


def _divide(left: Spread, right: Spread) -> Spread:
    quotients: Counter[Fraction] = Counter()
    for dividend, weight in left.items():
        for divisor, other_weight in right.items():
            quotients[Fraction(dividend, divisor)] += weight * other_weight
    return icepool.Die(quotients)


def _bounded(spread: Spread) -> Spread:
    bounded(spread.min_outcome())
    bounded(spread.max_outcome())
    return spread


def _mix(cases: list[tuple[Spread, Fraction]]) -> Spread:
    possible = [(spread, chance) for spread, chance in cases if chance]
    scale = lcm(*[chance.denominator for _, chance in possible])
    times = [int(chance * scale) for _, chance in possible]
    mixed: Spread = icepool.Die([spread for spread, _ in possible], times=times)
    return mixed.simplify()


def _afford(outcomes: int = 0, steps: int = 0, bits: int = 0) -> None:
    if outcomes > _MAX_OUTCOMES or steps > _MAX_STEPS or bits > _MAX_BITS:
        raise Refusal(TOO_LARGE)
