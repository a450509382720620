"""The two kinds of hook. Each is declared as a function with no body, which gives its types."""

import inspect
from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class _Declared(Generic[P, R]):
    def __init__(self, declaration: Callable[P, R]) -> None:
        self.name = declaration.__name__
        self.signature = inspect.signature(declaration)
        self.__doc__ = declaration.__doc__


class Hook(_Declared[P, R]):
    """Something that happens in a campaign's game, or that is asked of it.

    The ruleset, the features and the plugins hear it, in that order. Each listener gets the game
    or its table, and then the hook's own arguments.
    """


class BotHook(_Declared[P, R]):
    """A hook that only features hear, with just its own arguments. It needs no campaign."""
