"""A campaign's preparation as a scenario."""

import re

from nightref._campaign.campaign import Campaign
from nightref._campaign.players import Sender
from nightref._features.handouts import all_handouts
from nightref._features.scenarios import preparation
from nightref._features.scenarios.model import (
    PLAYING_CARDS,
    CharacterEntry,
    HandoutEntry,
    Package,
    Rules,
    Scenario,
    SceneEntry,
)
from nightref._features.scenarios.originals import Original
from nightref._features.scenes.plans import PLANS
from nightref._features.tables import decks
from nightref._features.tables import library as table_library
from nightref._features.tables.formats.bundles import Packed
from nightref._features.tables.formats.model import as_rows
from nightref._files.toml import Document
from nightref._game.game import Game
from nightref._game.services import Services
from nightref._parsing.words import fold
from nightref._rules.catalog import Catalog
from nightref._rules.rulebook import HOUSE_RULES
from nightref._state.records import PLAYER_KIND


def gather(campaign: Campaign, catalog: Catalog) -> Package:
    """Without its pictures' contents. Raises `Frozen`."""
    g = Game(Services(campaign.store, catalog), campaign, 0, Sender(is_gm=True, private=True))
    kept, rules = g.state.read(preparation.PREPARATION), _rules(campaign, catalog)
    scenario = Scenario(
        scenario=kept.title or campaign.name,
        about=kept.about,
        notes=kept.notes,
        house_rules=_house_rules(g, rules.document),
        clocks=preparation.prepared_clocks(g),
        thresholds={str(at): text for at, text in preparation.prepared_thresholds(g).items()},
        decks=_decks(g),
    )
    names = _add_cast(g, scenario)
    for _, plan in sorted(g.state.read(PLANS).scenes.items()):
        enter = list(dict.fromkeys(names[id] for id in plan.enter if id in names))
        # Its words are clean already, and cleaning them again would be most of the work.
        scenario.scenes.append(
            SceneEntry.model_construct(
                title=plan.title, enter=enter, read=plan.read, notes=plan.notes
            )
        )
    for name, handout in all_handouts(g).items():
        if (picture := _kept(g, handout.picture)) or handout.text:
            scenario.handouts[name] = HandoutEntry.model_construct(
                text=handout.text, picture=picture
            )
    keys = dict(g.state.read(table_library.STATE).bundles)
    bundles = {key: campaign.texts[key] for key in dict.fromkeys(keys.values())}
    return Package(scenario, rules, Packed(keys, bundles))


def add_pictures(package: Package, campaign: Campaign) -> None:
    scenario = package.scenario
    keys = [handout.picture for handout in scenario.handouts.values()]
    keys += [entry.portrait for entries in scenario.cast().values() for entry in entries.values()]
    for key in filter(None, dict.fromkeys(keys)):
        if picture := campaign.pictures.read(key):
            package.pictures[key] = picture


def _rules(campaign: Campaign, catalog: Catalog) -> Rules:
    digest, rulebook = campaign.heading.source, campaign.installed_rulebook
    text = digest and campaign.store.campaigns.source(campaign.id, digest)
    return Rules(campaign.heading.ruleset, rulebook, catalog.document_of(text) if text else None)


def _house_rules(g: Game, document: Document | None) -> dict[str, object]:
    """Those off their defaults, or that a ruleset's file would take off them."""
    data = document.data if document else {}
    tables = [table for key, table in data.items() if fold(key) == fold(HOUSE_RULES)]
    saved = {fold(key) for table in tables for key in table}
    return {
        key: _as_written(value)
        for key, value in preparation.prepared_house_rules(g).items()
        if value != g.rulebook.house_rules[key].default or fold(key) in saved
    }


def _add_cast(g: Game, scenario: Scenario) -> dict[int, str]:
    """Give each one's name by its number. Of two that had one name, the first stands for both."""
    sections = {PLAYER_KIND: scenario.characters, "npc": scenario.npcs}
    first: dict[str, str] = {}
    names = {}
    for id, copy in preparation.prepared_characters(g).items():
        assert copy.original
        if fold(copy.name) not in first:
            section = sections.get(g.cast[id].kind, scenario.foes)
            section[copy.name] = _entry(g, copy.original)
        if (name := first.setdefault(fold(copy.name), copy.name)) not in scenario.characters:
            names[id] = name
    return names


def _entry(g: Game, original: Original) -> CharacterEntry:
    return CharacterEntry(
        about=original.about,
        portrait=_kept(g, original.portrait),
        items=[name if number is None else f"{name}={number}" for name, number in original.items],
        conditions=original.conditions,
        sheet={key: _as_written(value) for key, value in original.sheet.items()},
        extras=original.extras,
    )


def _decks(g: Game) -> dict[str, list[str]]:
    """One whose table has since changed or gone gets its own rows."""
    library, found = table_library.Library(g, whole=True), {}
    for name, deck in g.state.read(decks.STATE).decks.items():
        if deck.table is None or deck.bundle is None:
            found[name] = [PLAYING_CARDS]
            continue
        cards = library.stored(deck.bundle, deck.table)
        same = deck.table in library.prepared and library[deck.table] == cards
        rows = as_rows(cards)
        found[name] = [deck.table] if same else rows if len(rows) > 1 else ["d1", *rows]
    return found


def _kept(g: Game, picture: str | None) -> str:
    return picture if picture and picture in g.campaign.pictures else ""


def _as_written(typed: str) -> int | str:
    return int(typed) if re.fullmatch(r"0|-?[1-9][0-9]{0,14}", typed) else typed
