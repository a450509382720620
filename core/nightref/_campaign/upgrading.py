"""Checking that a ruleset or a plugin can read its parts, after its own migrations."""

from typing import Any

from nightref._base.errors import Refusal
from nightref._rules.declarations import Declarations, Rules
from nightref._state.parts import Parts
from nightref._state.records import CAST, RULES


def open_parts(parts: Parts, owner: Declarations) -> dict[str, Any] | None:
    """Raise if the owner's parts cannot be read. If they were migrated, give the old ones."""
    stored = parts.read(RULES).versions.get(owner.key, 1)
    if stored > owner.version:
        raise Refusal("It was saved by a newer version of the ruleset {name}.", name=owner.name)
    own = [part for part in owner.parts(parts.read(CAST).count) if part in parts]
    before = None
    if stored < owner.version and own:
        before = {part.key: parts.plain(part.key) for part in own}
        _migrate(parts, owner, stored)
    if stored < owner.version:
        parts.edit(RULES).versions[owner.key] = owner.version
    for part in own:
        parts.read(part)
    return before


def _migrate(parts: Parts, owner: Declarations, stored: int) -> None:
    named = {"state": owner.state, "settings": owner.settings}
    keys = {name: part.key for name, part in named.items() if part and part in parts}
    ids = range(1, parts.read(CAST).count + 1)
    sheets = [owner.sheet(id).key for id in ids] if isinstance(owner, Rules) else []
    data: dict[str, Any] = {name: parts.plain(keys[name]) if name in keys else {} for name in named}
    data["sheets"] = [parts.plain(key) for key in sheets]
    for step in owner.migrations[stored - 1 :]:
        step(data)
    for key, sheet in zip(sheets, data["sheets"], strict=True):
        parts.replace(key, sheet)
    for name, part in named.items():
        if part:
            parts.replace(part.key, data[name])
    # No step sees the latest checks, and they last only a scene.
    if isinstance(owner, Rules):
        for id in ids:
            parts.replace(owner.latest_check(id).key, None)
