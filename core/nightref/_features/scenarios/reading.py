"""From a scenario's file to a campaign's first state. A mistake is a `SetupError` with its line."""

import re
from pathlib import PurePath

from nightref._base.errors import Refusal, SetupError
from nightref._base.messages import File
from nightref._campaign.pictures import GMS_LIMIT
from nightref._features.scenarios.building import Built, Mistake, build, table_of
from nightref._features.scenarios.files import Files
from nightref._features.scenarios.model import MAX_TITLE, Package, Rules, Scenario
from nightref._features.scenarios.saving import as_toml
from nightref._features.tables.formats.bundles import pack
from nightref._features.tables.formats.files import MAX_NAME, typable
from nightref._features.tables.formats.model import RandomTable
from nightref._files.pictures import key_of, read_picture
from nightref._files.text import FileError
from nightref._files.toml import Document, KeyPath
from nightref._parsing.words import clean, fold, shorten, within
from nightref._rules.catalog import Catalog


def is_a_scenario(document: Document) -> bool:
    return not {"scenario", "ruleset"}.isdisjoint(map(fold, document.data))


def title_of(document: Document) -> str:
    """Without checking the rest. A file that gives none is called by its own name."""
    given = next((value for key, value in document.data.items() if fold(key) == "scenario"), "")
    own = PurePath(document.name).stem.replace("-", " ").replace("_", " ")
    return shorten(clean(str(given)[:1000]) or clean(own) or "Untitled", MAX_TITLE)


def read(catalog: Catalog, files: Files) -> Built:
    document = files.document
    if not is_a_scenario(document):
        hint = ' Begin it with scenario = "TITLE" and ruleset = "GAME".'
        if "name" in map(fold, document.data):
            hint = " For a ruleset's file, use !rules load"
        raise SetupError(f"{document.name} is no scenario.{hint}")
    scenario = document.validate(Scenario)
    scenario.scenario = scenario.scenario or title_of(document)
    try:
        rules = _rules(catalog, document, scenario.ruleset)
        tables = _tables(scenario)
        scenario.ruleset, scenario.tables = None, {}
        package = Package(scenario, rules, pack(tables), _pictures(scenario, files))
        return build(package, catalog)
    except Mistake as mistake:
        raise document.error(mistake.path, str(mistake), quoting=mistake.quoting) from None


def _tables(scenario: Scenario) -> dict[str, RandomTable]:
    tables: dict[str, RandomTable] = {}
    taken: set[str] = set()
    for key, rows in scenario.tables.items():
        with Mistake.at("tables", key):
            # `!table load` numbers the tables that share a name, however long it is.
            stem = re.sub(r" \d{1,4}$", "", clean(key))
            name = typable(within(stem, MAX_NAME, "A table's name")) + clean(key)[len(stem) :]
            if not any(map(str.isalnum, name)):
                raise Refusal("a table's name needs a letter or a digit.")
            if fold(name) in taken:
                raise Refusal("it is given twice.")
            taken.add(fold(name))
            tables[name] = table_of(rows, ("tables", key))
    return tables


def _rules(catalog: Catalog, document: Document, given: object) -> Rules:
    if isinstance(given, str) and "=" not in given:
        with Mistake.at("ruleset"):
            return Rules(*catalog.choose(clean(given)))
    if not isinstance(given, str | dict):
        raise Mistake(("ruleset",), f'name the game, as in ruleset = "{catalog.sample()}".')
    own = Document(given if isinstance(given, str) else as_toml(given), document.name)
    try:
        return Rules("", catalog.build(own), own)
    except SetupError:
        # Again, so that the mistake has the line that it has in the scenario's file.
        before, quoted, _ = document.text.partition(own.text)
        moved_down = "\n" * before.count("\n") + own.text
        catalog.read(Document(moved_down, own.name) if quoted else _Within(document, own))
        raise


class _Within(Document):
    """A ruleset in a scenario's file."""

    def __init__(self, whole: Document, own: Document) -> None:
        self.name, self.text, self.data = whole.name, whole.text, own.data
        self._whole = whole

    def error(self, path: KeyPath, problem: str, *, quoting: str = "") -> FileError:
        return self._whole.error(["ruleset", *path], problem, quoting=quoting)


def _pictures(scenario: Scenario, files: Files) -> dict[str, File]:
    """Each picture's key takes the place of its name in the scenario."""
    pictures: dict[str, File] = {}
    keys = {"": ""}

    def key_for(name: str, *path: str) -> str:
        if name not in keys:
            with Mistake.at(*path):
                new = read_picture(files.picture(name), name)
                keys[name] = key_of(new.content)
                pictures[keys[name]] = new
                most, megabytes = GMS_LIMIT
                size = sum(len(picture.content) for picture in pictures.values())
                if len(pictures) > most or size > megabytes << 20:
                    raise Refusal(f"a campaign keeps {most} pictures or {megabytes} MB of them.")
        return keys[name]

    for name, handout in scenario.handouts.items():
        handout.picture = key_for(handout.picture, "handouts", name, "picture")
    for section, entries in scenario.cast().items():
        for name, entry in entries.items():
            entry.portrait = key_for(entry.portrait, section, name, "portrait")
    return pictures
