"""Making a campaign's first state from a scenario, by the same steps as a GM's commands take."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from nightref._base.errors import Refusal
from nightref._features import clocks, thresholds
from nightref._features.belongings.conditions import add_typed
from nightref._features.belongings.items import give_item
from nightref._features.belongings.names import name_and_number
from nightref._features.characters.about import set_about
from nightref._features.characters.groups import MAX_GROUP
from nightref._features.characters.making import create
from nightref._features.characters.portraits import set_portrait
from nightref._features.handouts import add_handout
from nightref._features.rules import house_rules
from nightref._features.scenarios.model import (
    MAX_ABOUT,
    MAX_NOTES,
    MAX_TITLE,
    PLAYING_CARDS,
    CharacterEntry,
    Package,
    Scenario,
)
from nightref._features.scenarios.originals import Original, set_extras
from nightref._features.scenarios.preparation import PREPARATION, Copy, copy_part
from nightref._features.scenes import plans
from nightref._features.tables import decks
from nightref._features.tables.formats.model import RandomTable, TableError
from nightref._features.tables.formats.typed import read_lines
from nightref._features.tables.library import add_tables
from nightref._files.toml import KeyPath
from nightref._game import hooks
from nightref._game.cast import AnyCharacter
from nightref._game.game import Game
from nightref._game.scratch import Scratch
from nightref._game.sheets import whole_sheet
from nightref._parsing.names import pick_name
from nightref._parsing.words import clean, fold, number, pick, sentence, storable, within
from nightref._rules.catalog import Catalog
from nightref._state.parts import LASTING
from nightref._state.patch import Json
from nightref._state.records import PLAYER_KIND, TIMERS

MAX_STATE_BYTES = 900 * 1024
"""So that the players have room to play."""

_GROUP = re.compile(r"(.+) [xX×]([0-9]{1,4})")


class Mistake(Refusal):
    """Something in a scenario that the game refuses, and the key where it stands."""

    def __init__(self, path: KeyPath, problem: str, quoting: str = "") -> None:
        super().__init__(sentence(problem))
        self.path = path
        self.quoting = quoting

    @classmethod
    @contextmanager
    def at(cls, *path: str | int) -> Iterator[None]:
        try:
            yield
        except Mistake:
            raise
        except Refusal as refusal:
            raise cls(path, str(refusal)) from None


@dataclass
class Built:
    package: Package
    house_rules: dict[str, object]
    """Those that change anything."""
    parts: dict[str, Json]
    """What differs from a new campaign under those house rules."""
    texts: dict[str, str]


def build(package: Package, catalog: Catalog) -> Built:
    scenario, rules = package.scenario, package.rules
    scratch = Scratch(rules.rulebook, catalog)
    g = scratch.game
    g.tracks.reset(None)
    if rules.document:
        house_rules.apply_saved(g, rules.document)
    g.hook(hooks.campaign_start)
    chosen = _set_house_rules(g, scenario.house_rules)
    before = g.state.document()
    _add_words(g, scenario)
    _add_scenes(g, scenario, _add_cast(g, scenario))
    _add_the_rest(g, package)
    parts = {
        key: part
        for key, part in g.state.document().items()
        if part != before.get(key) and key != TIMERS.key and not key.startswith(LASTING)
    }
    if g.state.changes().growth > MAX_STATE_BYTES:
        raise Mistake((), f"without its tables, it may hold {MAX_STATE_BYTES >> 10} KB at most.")
    return Built(package, chosen, parts, scratch.texts.held)


def table_of(given: Sequence[str], path: KeyPath) -> RandomTable:
    """From a list of rows, or from one text with a row on each line."""
    rows = given[0].split("\n") if len(given) == 1 else given
    try:
        return RandomTable(rows) if len(rows) == len(given) else read_lines(given[0])
    except TableError as error:
        raise Mistake(path, str(error), rows[error.line - 1] if error.line else "") from None


def _set_house_rules(g: Game, given: Mapping[str, object]) -> dict[str, object]:
    known, values = g.rulebook.house_rules, {}
    for key, value in given.items():
        with Mistake.at("house_rules", key):
            if (name := pick(clean(key), known, "house rule")) in values:
                raise Refusal("it is given twice.")
            values[name] = value
    before = {key: known[key].shown(g.state) for key in values}
    with Mistake.at("house_rules"):
        house_rules.apply(g, values, "", lambda key, why: Mistake(("house_rules", key), why))
    return {key: value for key, value in values.items() if known[key].shown(g.state) != before[key]}


def _add_words(g: Game, scenario: Scenario) -> None:
    for key, limit in (("scenario", MAX_TITLE), ("about", MAX_ABOUT), ("notes", MAX_NOTES)):
        with Mistake.at(key):
            within(getattr(scenario, key) or "-", limit, "It")
    kept = g.state.edit(PREPARATION)
    kept.title, kept.about, kept.notes = scenario.scenario, scenario.about, scenario.notes


def _add_cast(g: Game, scenario: Scenario) -> dict[str, list[AnyCharacter]]:
    """Give the GM's by their names. A group's own name stands for all of it."""
    kinds = {"characters": PLAYER_KIND, "npcs": "npc", "foes": g.rules.foe or "npc"}
    named: dict[str, list[AnyCharacter]] = {}
    for section, entries in scenario.cast().items():
        for key, entry in entries.items():
            group = _GROUP.fullmatch(clean(key)) if section != "characters" else None
            with Mistake.at(section, key):
                count = number(group[2], "A group's size", 1, MAX_GROUP) if group else 0
            names = [f"{group[1]} {n + 1}" for n in range(count)] if group else [storable(key)]
            made = [_add_character(g, name, kinds[section], entry, section, key) for name in names]
            if section != "characters":
                named |= {group[1]: made} if group and group[1] not in named else {}
                named |= {name: [character] for name, character in zip(names, made, strict=True)}
    return named


def _add_character(
    g: Game, name: str, kind: str, entry: CharacterEntry, *path: str
) -> AnyCharacter:
    values = {clean(key): _typed(value, *path, "sheet", key) for key, value in entry.sheet.items()}
    try:
        character = create(g, name, kind, values)
    except Refusal as refusal:
        raise Mistake((*path, *_at_fault(g, kind, values, refusal)), str(refusal)) from None
    with Mistake.at(*path, "about"):
        if entry.about:
            set_about(g, character, entry.about)
    with Mistake.at(*path, "items"):
        items = list(map(name_and_number, entry.items))
        for item in items:
            give_item(g, character, *item)
    with Mistake.at(*path, "conditions"):
        for typed in entry.conditions:
            add_typed(g, character, typed)
    with Mistake.at(*path, "extras"):
        if entry.extras:
            set_extras(g, character, entry.extras)
            _check_sheet(g, character)
    if entry.portrait:
        set_portrait(g, character, entry.portrait)
    original = Original(
        about=entry.about,
        items=items,
        conditions=entry.conditions,
        sheet=values,
        extras=entry.extras,
        portrait=entry.portrait or None,
    )
    g.state.put(copy_part(character.id), Copy(name=name, original=original, open_in=0))
    return character


def _typed(value: object, *path: str) -> str:
    if isinstance(value, list | dict):
        raise Mistake(path, "it must be a number or a text. What cannot be typed goes in extras.")
    return ("on" if value else "off") if isinstance(value, bool) else clean(str(value))


def _at_fault(g: Game, kind: str, values: Mapping[str, str], refusal: Refusal) -> tuple[str, ...]:
    """The first key with which a sheet gets this refusal. None, if it is about the character."""
    tried: dict[str, str] = {}
    for key in (None, *values):
        tried |= {} if key is None else {key: values[key]}
        try:
            with g.state.on_trial():
                create(g, f"Someone {g.next_offer_number()}", kind, tried)
        except Refusal as again:
            if str(again) == str(refusal):
                return () if key is None else ("sheet", key)
    return ()


def _check_sheet(g: Game, character: AnyCharacter) -> None:
    """The rules have never seen a sheet like this, and must not first meet it in play."""
    try:
        whole_sheet(g, character)
        g.hook(hooks.sheet_numbers, character)
    except (LookupError, ValueError, TypeError):
        raise Refusal("the rules cannot read the sheet that these make.") from None


def _add_scenes(g: Game, scenario: Scenario, named: Mapping[str, list[AnyCharacter]]) -> None:
    for place, scene in enumerate(scenario.scenes):
        with Mistake.at("scenes", place):
            planned = plans.add_plan(g, scene.title, scene.read, scene.notes)
        with Mistake.at("scenes", place, "enter"):
            for name in scene.enter:
                for character in named.get(name) or named[pick_name(name, named, "foe or NPC")]:
                    plans.add_foe(g, planned, character)


def _add_the_rest(g: Game, package: Package) -> None:
    scenario = package.scenario
    for name, size in scenario.clocks.items():
        with Mistake.at("clocks", name):
            clocks.prepare_clock(g, storable(name), size)
    for level, text in scenario.thresholds.items():
        with Mistake.at("thresholds", level):
            thresholds.set_text(g, number(clean(level), "A threshold"), text)
    for name, handout in scenario.handouts.items():
        with Mistake.at("handouts", name):
            add_handout(g, storable(name), handout.text, handout.picture or None)
    with Mistake.at("tables"):
        add_tables(g, package.tables)
    for name, rows in scenario.decks.items():
        with Mistake.at("decks", name):
            source: str | RandomTable | None = None
            if len(rows) != 1 or "\n" in rows[0]:
                source = table_of(rows, ("decks", name))
            elif fold(rows[0]) != PLAYING_CARDS or rows[0] in package.tables.keys:
                source = rows[0]
            decks.prepare_deck(g, clean(name), source)
