"""The rulesets, plugins and presets that this bot has. Each is loaded when it is first needed."""

import hashlib
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import TypeVar

from nightref._errors import Refusal, SetupError
from nightref._files.toml import Document, read_for_chat
from nightref._rules.commands import Plugin
from nightref._rules.ruleset import Ruleset
from nightref._typed.words import fold, pick

_log = logging.getLogger(__name__)
_T = TypeVar("_T")

HOUSE_RULES = "house_rules"
"""A table in a ruleset's file that is the core's: the settings that a room had when it saved it."""

_CACHED_COPIES = 256


class RulesFormat(ABC):
    """A way to write a ruleset as a TOML file, named in the group `nightref.formats`."""

    @property
    @abstractmethod
    def shipped(self) -> Path:
        """A folder of rulesets that come with the format."""

    @abstractmethod
    def build(self, document: Document) -> Ruleset:
        """The ruleset that a file describes. Raise `document.error(...)` for a mistake."""

    def transcripts(self, document: Document) -> Iterable[str]:
        """The example games that a file holds as its own tests."""
        return ()


def toml_files(*folders: Path | None) -> dict[str, Path]:
    """The folders' TOML files by name. A later folder's file hides an earlier one's."""
    return {
        "-".join(fold(path.stem).split()): path
        for folder in folders
        if folder and folder.is_dir()
        for path in sorted(folder.iterdir())
        if path.suffix.lower() == ".toml" and not path.name.startswith(".")
    }


class Catalog:
    def __init__(
        self,
        *,
        presets: Path | None = None,
        rulesets: Path | None = None,
        extra: Iterable[Plugin | Document] = (),
    ) -> None:
        self._presets_folder = presets
        self._rulesets_folder = rulesets
        self._copies: dict[str, Ruleset] = {}
        self._loaded: dict[str, Ruleset | None] = {}
        self._extra_plugins: list[Plugin] = []
        self._extra_files: dict[str, Document] = {}
        for item in extra:
            if isinstance(item, Document):
                self._extra_files[self.build(item)[0].name] = item
            elif isinstance(item, Ruleset):
                self._loaded[item.name] = item
            else:
                self._extra_plugins.append(item)

    @cached_property
    def plugins(self) -> list[Plugin]:
        loaded = [_load(entry, Plugin) for entry in entry_points(group="nightref.plugins")]
        return self._extra_plugins + [plugin for plugin in loaded if plugin]

    def names(self) -> list[str]:
        return sorted({*self._loaded, *self._entries, *self._files, *self._extra_files})

    def installed(self, name: str) -> Ruleset:
        """A ruleset written in Python."""
        if name not in self._loaded:
            if name not in self._entries:
                raise Refusal(f"The ruleset {name} is not installed.")
            self._loaded[name] = _load(self._entries[name], Ruleset)
        rules = self._loaded[name]
        if rules is None:
            raise Refusal(f"The ruleset {name} failed to load; the log has the cause.")
        return rules

    def choose(self, word: str) -> tuple[str, Ruleset, Document | None]:
        """The ruleset that a word names: its name, itself, and its file if it is one."""
        name = pick(word, self.names(), "ruleset")
        if name not in self._extra_files and (name in self._loaded or name in self._entries):
            return name, self.installed(name), None
        try:
            document = self._extra_files.get(name) or read_for_chat(self._files[name])
            document.name = Path(document.name).name
            return name, self.build(document)[0], document
        except SetupError as error:
            raise Refusal(str(error)) from None

    def build(self, document: Document) -> tuple[Ruleset, str]:
        """The ruleset in a file, and the digest that a campaign knows its copy by."""
        digest = digest_of(document.text)
        if digest not in self._copies:
            if len(self._copies) >= _CACHED_COPIES:
                del self._copies[next(iter(self._copies))]
            own = copy(document)
            own.data = {k: v for k, v in document.data.items() if fold(k) != fold(HOUSE_RULES)}
            self._copies[digest] = self.format.build(own)
        return self._copies[digest], digest

    def of_copy(self, digest: str, copies: Callable[[], Mapping[str, str]]) -> Ruleset:
        if digest in self._copies:
            return self._copies[digest]
        try:
            return self.build(Document(copies()[digest], "its rules"))[0]
        except SetupError as error:
            raise Refusal(str(error)) from None

    def presets(self, rules: Ruleset) -> dict[str, Path]:
        own = self._presets_folder
        return toml_files(rules._presets, own, own and own / rules.name)

    @property
    def format(self) -> RulesFormat:
        if not self._formats:
            raise SetupError("No installed plugin reads rulesets from files.")
        return self._formats[0]

    @cached_property
    def _formats(self) -> list[RulesFormat]:
        entries = entry_points(group="nightref.formats")
        loaded = [_load(entry, RulesFormat) for entry in entries]  # type: ignore[type-abstract]
        return [found for found in loaded if found]

    @cached_property
    def _entries(self) -> dict[str, EntryPoint]:
        return {entry.name: entry for entry in entry_points(group="nightref.rulesets")}

    @property
    def _files(self) -> dict[str, Path]:
        return toml_files(*(found.shipped for found in self._formats), self._rulesets_folder)


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _load(entry: EntryPoint, kind: type[_T]) -> _T | None:
    """What an entry point names, or None: one broken plugin must not stop the others."""
    try:
        loaded = entry.load()
        if not isinstance(loaded, kind):
            raise TypeError(f"{entry.value} is not a {kind.__name__}")
        if isinstance(loaded, Ruleset):
            loaded._game_model.model_rebuild()
    except (Exception, SystemExit):
        _log.exception("The plugin %s (%s) failed to load", entry.name, entry.value)
        return None
    return loaded
