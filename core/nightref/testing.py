"""Test a ruleset or a plugin by playing transcripts. The manual describes their format."""

from collections.abc import Iterable
from pathlib import Path

from nightref._features.all import FEATURES
from nightref._files.toml import Document
from nightref._game.plugin import Plugin
from nightref._rules.catalog import Catalog
from nightref._transcript.lines import TranscriptError
from nightref._transcript.player import check_afresh, check_file
from nightref._transcript.stage import Heard

__all__ = ["Heard", "TranscriptError", "play"]


def play(transcript: str | Path, plugins: Iterable[Plugin | Document] = ()) -> list[Heard]:
    """Play a transcript's text or file at a fresh table, and give all that the bot said.

    `plugins` adds rulesets, plugins or ruleset files to those that are installed. The first
    expectation that does not hold raises `TranscriptError`, which is an `AssertionError`.
    """
    catalog = Catalog(FEATURES, extra=plugins)
    if isinstance(transcript, Path):
        return check_file(transcript, catalog)
    return check_afresh(transcript, "transcript", catalog, Path())
