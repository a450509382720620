"""Trying presets without a campaign, for `nightref doctor`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nightref._campaign.game import RoomRules
from nightref._errors import Refusal, SetupError
from nightref._files.toml import Document
from nightref._model import Model
from nightref._rules.catalog import Catalog
from nightref._rules.ruleset import Ruleset
from nightref._typed.settings import updated
from nightref._typed.words import fold


def faulty_presets(catalog: Catalog, rulesets: Sequence[Ruleset]) -> Iterator[tuple[str, str]]:
    """Each one's name and fault. A file that several rulesets are offered need suit only one."""
    offered: dict[Path, list[Ruleset]] = {}
    for rules in rulesets:
        for file in catalog.presets(rules).values():
            offered.setdefault(file, []).append(rules)
    for file, candidates in offered.items():
        try:
            document = Document.read(file)
        except SetupError as error:
            yield file.stem, str(error)
            continue
        faults = {rules: _fault(rules, document) for rules in candidates}
        if all(faults.values()):
            keys = set(map(fold, document.data))
            nearest = max(candidates, key=lambda r: len(keys & set(map(fold, _holders(r)))))
            yield file.stem, faults[nearest]


def _holders(rules: Ruleset) -> dict[str, type[Model]]:
    return {key: model for model in (RoomRules, rules._settings) for key in model.model_fields}


def _fault(rules: Ruleset, document: Document) -> str:
    holders = _holders(rules)
    values = {}
    try:
        values = document.match_keys((), document.data, holders)
        for model in dict.fromkeys(holders.values()):
            updated(model(), {key: v for key, v in values.items() if holders[key] is model})
    except SetupError as error:
        return str(error)
    except Refusal as refusal:
        for key, value in values.items():
            try:
                updated(holders[key](), {key: value})
            except Refusal as own:
                return str(document.error([key], str(own).removeprefix(f"{key}: ")))
        return f"{document.name}: {refusal}"
    return ""
