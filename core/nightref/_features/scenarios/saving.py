"""A scenario as a file that people can read and edit: TOML, or with pictures a zip."""

import io
import re
import zipfile
from collections.abc import Mapping
from typing import Any

from nightref._base.messages import File
from nightref._features.scenarios.model import Package
from nightref._features.tables.formats.bundles import Bundle
from nightref._features.tables.formats.model import as_rows

_ON_ONE_LINE = ("sheet", "extras", "house_rules", "clocks")
_LINE = 90
_NEEDS_ESCAPES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]|'''|'\Z")


def as_file(package: Package, stem: str, shipped: str | None) -> File:
    """`shipped` is the ruleset's name, if any bot would know it by that."""
    data = package.scenario.model_dump(exclude_defaults=True)
    source = package.rules.document
    ruleset = shipped or (source.text if source else package.rules.key)
    data = {"scenario": data.pop("scenario"), "ruleset": ruleset} | data
    names = _name_pictures(data, package.pictures)
    for name, handout in data.get("handouts", {}).items():
        data["handouts"][name] = handout if "picture" in handout else handout["text"]
    bundles = {key: Bundle(text) for key, text in package.tables.bundles.items()}
    tables = {n: as_rows(bundles[key][n]) for n, key in package.tables.keys.items()}
    decks = {n: rows[0] if len(rows) == 1 else rows for n, rows in data.pop("decks", {}).items()}
    text = (as_toml(data) + _section("tables", tables) + _section("decks", decks)).encode()
    if not names:
        return File(f"{stem}.toml", text, "application/toml")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo("scenario.toml"), text, zipfile.ZIP_DEFLATED)
        for key, name in names.items():
            archive.writestr(zipfile.ZipInfo(name), package.pictures[key].content)
    return File(f"{stem}.zip", content.getvalue(), "application/zip")


def as_toml(data: Mapping[str, Any]) -> str:
    """With its keys in their order, on which a ruleset may depend."""
    import tomlkit

    return tomlkit.dumps(_filled(tomlkit.document(), data))


def _section(heading: str, entries: Mapping[str, str | list[str]]) -> str:
    """A line at a time: tomlkit looks through a table's keys for each one that it adds."""
    import tomlkit

    lines = (f"{tomlkit.key(n).as_string()} = {_written(rows)}\n" for n, rows in entries.items())
    return f"\n[{heading}]\n{''.join(lines)}" if entries else ""


def _written(value: object) -> str:
    import tomlkit

    if not isinstance(value, list):
        return str(tomlkit.item(_inline(value)).as_string())
    items = [_written(item) for item in value]
    long = sum(map(len, items)) > _LINE
    text = "".join(f"\n  {item}," for item in items) + "\n" if long else ", ".join(items)
    return f"[{text}]"


def _name_pictures(data: dict[str, Any], pictures: Mapping[str, File]) -> dict[str, str]:
    """Put each picture's name in place of its key, and give those names."""
    names: dict[str, str] = {}
    for section in ("characters", "npcs", "foes", "handouts"):
        for owner, entry in data.get(section, {}).items():
            field = "picture" if section == "handouts" else "portrait"
            if key := entry.get(field):
                words = "-".join(re.findall(r"[a-z0-9]+", owner.lower()))
                ending = pictures[key].name.rpartition(".")[2]
                entry[field] = names.setdefault(key, f"pictures/{len(names) + 1}-{words}.{ending}")
    return names


def _filled(table: Any, data: Mapping[str, Any]) -> Any:
    """In TOML nothing of a table's own can follow a heading, so only its last keys get one."""
    import tomlkit

    own = max((n for n, item in enumerate(data.items(), 1) if not _has_heading(*item)), default=0)
    for place, (key, value) in enumerate(data.items()):
        if value is None:
            continue
        if place < own:
            table[key] = _inline(value)
        elif isinstance(value, dict):
            table[key] = _filled(tomlkit.table(None if value else False), value)
        else:
            entries = tomlkit.aot()
            entries.extend(_filled(tomlkit.table(), entry) for entry in value)
            table[key] = entries
    return table


def _has_heading(key: str, value: object) -> bool:
    if isinstance(value, list):
        return bool(value) and all(isinstance(entry, dict) for entry in value)
    return isinstance(value, dict) and key not in _ON_ONE_LINE


def _inline(value: Any) -> Any:
    import tomlkit

    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items() if item is not None})
        return table
    if isinstance(value, list):
        # An array that is filled an item at a time takes the square of its length.
        return tomlkit.array(_written(value))
    if isinstance(value, str) and "\n" in value and not _NEEDS_ESCAPES.search(value):
        # TOML drops the line break that follows the opening quotes.
        return tomlkit.value(f"'''\n{value}'''")
    return value
