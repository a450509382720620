"""Rulesets as data: a game is one TOML file."""

from pathlib import Path

from nightref import Document, Ruleset, RulesFormat


class _Homebrew(RulesFormat):
    @property
    def shipped(self) -> Path:
        return Path(__file__).with_name("games")

    def build(self, document: Document) -> Ruleset:
        return Ruleset(document.data["name"])


homebrew = _Homebrew()

__all__ = ["homebrew"]
