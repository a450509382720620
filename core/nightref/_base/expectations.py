"""What a stored value must be beyond its type, such as the number of a character who exists.

These are checked when a campaign is imported. Loading passes over them, so they cost play nothing.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache
from types import UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

from nightref._base.model import Model
from nightref._base.zones import zone_named

LAST_MOMENT = 2**36
"""In the year 4147. The sum of two such times still has a date."""


class IssuedNumbers(NamedTuple):
    """The numbers of characters and players that a campaign has given out."""

    characters: Collection[int]
    players: Collection[int]


@dataclass(frozen=True)
class Expect:
    """A condition on a value, for an `Annotated` type."""

    holds: Callable[[Any, IssuedNumbers], bool]
    fault: str

    def __repr__(self) -> str:
        return f"Expect({self.fault!r})"


def between(low: float, high: float) -> Expect:
    return Expect(lambda value, _: low <= value <= high, f"it must be from {low:,} to {high:,}")


def _is_zone(name: str, _: IssuedNumbers) -> bool:
    try:
        zone_named(name)
    except (LookupError, ValueError, OSError):
        return False
    return True


CharacterId = Annotated[
    int, Expect(lambda id, known: id in known.characters, "it names a character who is not in it")
]
"""As a type in a state: a character's `id`. An import is refused if there is no such character."""
PlayerId = Annotated[
    int, Expect(lambda id, known: id in known.players, "it names a player who is not in it")
]
Whole = Annotated[int, between(-(2**53), 2**53)]
Moment = Annotated[float, between(0, LAST_MOMENT)]
ZoneName = Annotated[str, Expect(_is_zone, "this machine knows no such time zone")]


def faults(value: Any, known: IssuedNumbers, place: str, kind: Any = None) -> Iterator[str]:
    """Each expectation in a model that is not met, as `PLACE: FAULT`."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is Annotated:
        yield from faults(value, known, place, inner[0])
        for expected in inner[1:]:
            if isinstance(expected, Expect) and not expected.holds(value, known):
                yield f"{place}: {expected.fault}"
    elif origin in (Union, UnionType):
        kinds = [each for each in inner if each is not type(None)]
        if value is not None:
            yield from faults(value, known, place, kinds[0] if len(kinds) == 1 else None)
    elif isinstance(value, Model):
        for name, field in _fields(type(value)).items():
            yield from faults(getattr(value, name), known, f"{place}.{name}", field)
    elif origin is dict and inner:
        for key, item in value.items():
            yield from faults(key, known, place, inner[0])
            yield from faults(item, known, f"{place}.{key}", inner[1])
    elif origin in (list, set, tuple) and inner:
        for index, item in enumerate(value):
            each = inner[index] if origin is tuple and ... not in inner else inner[0]
            yield from faults(item, known, f"{place}.{index}", each)


@cache
def _fields(model: type[Model]) -> dict[str, Any]:
    return {name: field.rebuild_annotation() for name, field in model.model_fields.items()}
