"""An attribute that is worked out when it is first read."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

_T = TypeVar("_T")


class Lazy(Generic[_T]):
    """`functools.cached_property`, without the lock that Python 3.11 shares among all instances."""

    def __init__(self, work_out: Callable[[Any], _T]) -> None:
        self._work_out = work_out
        self.__doc__ = work_out.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> _T:
        value = instance.__dict__[self._name] = self._work_out(instance)
        return value

    if TYPE_CHECKING:
        # Only for the type checker: at run time `__set__` would be called at every reading.
        def __set__(self, instance: object, value: _T) -> None: ...
