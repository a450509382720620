"""Rulesets as data: a game is one TOML file, which `docs/homebrew.md` describes.

file -> `_file` (its keys) -> `_reading` (its mistakes) -> `Game` -> `_format` -> a ruleset
"""

from nightref_homebrew._format import Homebrew as _Homebrew

homebrew = _Homebrew()

__all__ = ["homebrew"]
