"""The commands that every table has, declared as a ruleset's are."""

from nightref._errors import Refusal
from nightref._rules.commands import Plugin

core = Plugin("nightref")
first = Plugin("safety")
"""What no ruleset or plugin may hide."""


def within(text: str, limit: int, what: str) -> str:
    if not text:
        raise Refusal(f"{what} cannot be empty.")
    if len(text) > limit:
        raise Refusal(f"{what} can be {limit:,} characters at most; that is {len(text):,}.")
    return text
