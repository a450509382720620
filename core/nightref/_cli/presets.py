"""Trying presets without a campaign, for `nightref doctor`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nightref._base.errors import Refusal, SetupError
from nightref._features.rules.house_rules import changed_settings
from nightref._files.toml import Document
from nightref._parsing.words import fold
from nightref._rules.catalog import Catalog
from nightref._rules.rulebook import Rulebook
from nightref._state.parts import Parts


def faulty_presets(catalog: Catalog, rulesets: Sequence[Rulebook]) -> Iterator[tuple[str, str]]:
    """Each faulty preset's name and fault. A file need suit only one of its rulesets."""
    offered: dict[Path, list[Rulebook]] = {}
    for rules in rulesets:
        for file in catalog.presets(rules.rules).values():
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
            nearest = max(candidates, key=lambda r: len(keys & set(map(fold, r.house_rules))))
            yield file.stem, faults[nearest]


def _fault(rulebook: Rulebook, document: Document) -> str:
    try:
        values = document.match_keys((), document.data, rulebook.house_rules)
        changed_settings(rulebook, Parts(), values, lambda key, why: document.error([key], why))
    except SetupError as error:
        return str(error)
    except Refusal as refusal:
        return f"{document.name}: {refusal}"
    return ""
