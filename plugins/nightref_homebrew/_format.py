"""Putting a file's parts together as a ruleset."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import Field, create_model

from nightref import Document, Model, Ruleset, RulesFormat, Text, fold, pick
from nightref_homebrew import _checks, _clocks, _order, _sheets, _spends, _tracks
from nightref_homebrew._effects import draw
from nightref_homebrew._game import Game
from nightref_homebrew._names import find, key
from nightref_homebrew._posts import Posts
from nightref_homebrew._reading import read
from nightref_homebrew._state import Clock, Play, Sheet, State


class Homebrew(RulesFormat):
    @property
    def shipped(self) -> Path:
        return Path(__file__).with_name("games")

    def build(self, document: Document) -> Ruleset:
        game = read(document)
        file = game.file
        rules = Ruleset(
            game.name,
            State,
            _settings(game),
            title=file.title or file.name,
            sheet=Sheet,
            tracks=game.tracks.values(),
            example=_sheets.example(game),
        )
        _sheets.declare(game, rules)
        _tracks.declare(game, rules)
        _clocks.declare(rules)
        if file.checks:
            _checks.declare(game, rules)
        if file.spends:
            _spends.declare(game, rules)
        if file.order:
            _order.declare(game, rules, file.order)
        if file.tables:
            _declare_tables(game, rules)
        _declare_events(game, rules)
        return rules

    def transcripts(self, document: Document) -> Iterator[str]:
        sections = [table for name, table in document.data.items() if fold(name) == "examples"]
        for transcript in sections[0].values() if sections else ():
            # Blank lines before it make a miss's line number the file's own.
            before, found, _ = document.text.partition(transcript or "\0")
            yield "\n" * (before.count("\n") if found else 0) + transcript


def _settings(game: Game) -> type[Model]:
    fields: dict[str, Any] = {}
    for name, setting in game.file.settings.items():
        kind = type(setting.default)
        limits: dict[str, Any] = {"ge": setting.min, "le": setting.max} if kind is int else {}
        fields[key(name)] = (kind, Field(setting.default, description=setting.help, **limits))
    return create_model("Settings", __base__=Model, **fields)


def _declare_tables(game: Game, rules: Ruleset) -> None:
    tables = game.file.tables

    def table(t: Play, name: Text = "") -> None:
        if not name:
            t.reply(f"Random tables: {', '.join(tables)}.")
            return
        name = pick(name, tables, "table")
        roll, row = draw(game, t, name)
        t.reply(f"{name}:", roll, ":", row.replace("{name}", "Someone"))

    first = next(iter(tables)).lower()
    table.__doc__ = f"Roll on a random table. Alone, list them. Example: !table {first}"
    rules.command(table)


def _declare_events(game: Game, rules: Ruleset) -> None:
    posts = Posts(game, rules)

    @rules.hook
    def campaign_start(t: Play) -> None:
        _wind_clocks(game, t)
        posts.schedule(t, in_scene=False)

    @rules.hook
    def scene_start(t: Play) -> None:
        t.state.attempts = {}
        posts.schedule(t, in_scene=True)

    @rules.hook
    def scene_end(t: Play) -> None:
        t.state.attempts = {}
        _order.end(t)
        _tracks.end_scene(game, t)
        posts.schedule(t, in_scene=False)

    @rules.hook
    def rules_change(t: Play) -> None:
        for character in t.characters:
            _sheets.fit_tracks(game, t, character, "a house rule")

    @rules.hook
    def revise(t: Play) -> None:
        t.state.attempts = {}
        if not game.file.order:
            _order.end(t)
        _wind_clocks(game, t)
        posts.schedule(t, in_scene=t.scene is not None)
        for character in t.characters:
            if misfits := _sheets.revise(game, t, character):
                tell = t.tell_gms if character.secret else t.say
                tell("No longer fits", character, f": {', '.join(misfits)}.")

    @rules.hook
    def lists(t: Play) -> dict[str, list[str]]:
        return {"Clocks": _clocks.faces(t), "Turn order": [c.name for c in _order.acting(t)]}


def _wind_clocks(game: Game, t: Play) -> None:
    for name, size in game.file.clocks.items():
        old = t.state.clocks.pop(find(name, t.state.clocks) or name, Clock(size=size))
        t.state.clocks[name] = Clock(size=size, filled=min(old.filled, size))
        if old.filled > size:
            t.say(f"The clock {name} had {old.filled} filled, and now has room for {size}.")
