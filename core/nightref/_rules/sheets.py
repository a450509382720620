"""Putting a sheet into words."""

from typing import Any

from nightref._rules.character import Character, Fact
from nightref._rules.table import Table


def facts_of(t: Table[Any, Any], character: Character[Any]) -> list[Fact]:
    return list(t._hook("describe_sheet", character) or ())


def meters_of(t: Table[Any, Any], character: Character[Any] | None) -> list[str]:
    return [t._ledger.meter(track, character) for track in t._ledger.of(character)]


def phrase(fact: Fact) -> str:
    """`Escape 7`, or `Items: a lamp`."""
    if isinstance(fact.value, int):
        return f"{fact.label} {fact.value}"
    return f"{fact.label}: {fact.value}" if fact.value != "" else fact.label


def whole_sheet(t: Table[Any, Any], character: Character[Any]) -> str:
    facts = facts_of(t, character)
    sentences = [
        ", ".join([*meters_of(t, character), *(["out"] if character.out else [])]),
        ", ".join(phrase(fact) for fact in facts if isinstance(fact.value, int)),
        *(phrase(fact) for fact in facts if not isinstance(fact.value, int)),
    ]
    return " ".join(f"{text.rstrip('.')}." for text in sentences if text) or "A blank sheet."
