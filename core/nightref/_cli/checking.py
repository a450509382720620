"""`nightref test`."""

from collections.abc import Iterable
from enum import IntEnum, auto
from functools import partial
from pathlib import Path

from nightref._base.errors import SetupError
from nightref._features.all import FEATURES
from nightref._features.rules.files import warnings_of
from nightref._features.scenarios.files import open_path
from nightref._features.scenarios.reading import is_a_scenario, read
from nightref._files.toml import Document
from nightref._rules.catalog import Catalog
from nightref._transcript.player import check_afresh, check_file
from nightref.testing import TranscriptError


class _FileKind(IntEnum):
    """In the order in which they are checked."""

    RULESET = auto()
    SCENARIO = auto()
    TRANSCRIPT = auto()


def check_files(paths: Iterable[Path]) -> bool:
    """Report on each file, and say whether all passed. Any file may use the given rulesets."""
    passed = failed = 0
    rulesets: list[Document] = []
    catalog_with = partial(Catalog, FEATURES, copies=Catalog(FEATURES).copies)
    for kind, path in sorted(((_kind_of(path), path) for path in paths), key=lambda each: each[0]):
        try:
            if kind == _FileKind.TRANSCRIPT:
                check_file(path, catalog_with(extra=rulesets))
            elif kind == _FileKind.SCENARIO:
                _check_scenario(path, catalog_with(extra=rulesets))
            else:
                _play_examples(document := Document.read(path), path, catalog_with())
                rulesets.append(document)
        except (TranscriptError, SetupError) as error:
            failed += 1
            print(error)
        else:
            passed += 1
    print(f"{passed} passed, {failed} failed")
    return not failed


def _kind_of(path: Path) -> _FileKind:
    if path.suffix.lower() != ".toml":
        return _FileKind.SCENARIO if path.suffix.lower() == ".zip" else _FileKind.TRANSCRIPT
    try:
        return (
            _FileKind.SCENARIO if is_a_scenario(open_path(path, "").document) else _FileKind.RULESET
        )
    except SetupError:
        # Either check reports the same mistake, but a scenario's allows a larger file.
        return _FileKind.SCENARIO


def _check_scenario(path: Path, catalog: Catalog) -> None:
    built = read(catalog, open_path(path, str(path)))
    # The examples of the scenario's own ruleset are tests too.
    if (own := built.scenario.rules.document) and not built.scenario.rules.key:
        _play_examples(own, path, catalog)


def _play_examples(document: Document, path: Path, built: Catalog) -> None:
    catalog = Catalog(FEATURES, extra=[document], copies=built.copies)
    rulebook = catalog.build(document)
    for warning in warnings_of(rulebook):
        print(f"Warning: {warning}")
    for transcript in rulebook.examples_in(document):
        check_afresh(transcript, str(path), catalog, folder=None)
