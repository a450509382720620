"""The commands of random tables."""

from collections.abc import Iterator
from functools import partial

from nightref._base.actions import Action, Blank, Enclosure
from nightref._base.cards import Card, Form, Listing
from nightref._base.errors import Refusal
from nightref._base.messages import File, Upload
from nightref._features.tables.formats.bundles import Packed, pack
from nightref._features.tables.formats.files import MAX_BYTES, MAX_NAME, Found, read_tables, typable
from nightref._features.tables.formats.grids import write_sheet
from nightref._features.tables.formats.model import RandomTable, TableError, rows_of
from nightref._features.tables.formats.ranges import written
from nightref._features.tables.formats.typed import EXAMPLE, read_typed
from nightref._features.tables.library import (
    STATE,
    Given,
    TableLibrary,
    add_tables,
    feature,
    remove_table,
)
from nightref._features.tables.rolls import TableRoller
from nightref._files.text import file_name
from nightref._game import hooks
from nightref._game.card_parts import under_files
from nightref._game.events import To
from nightref._game.game import Game
from nightref._game.reading_files import name_of, needed_file, reads
from nightref._game.speech import Attachment, Bold, Code
from nightref._game.uploads import takes_files
from nightref._game.viewer import Viewer
from nightref._parsing.signature import LongText, Text
from nightref._parsing.words import fold, is_number, number, quote, shorten, within
from nightref._rules.catalog import Catalog

_MOST_ON_THE_PAGE = 200
MAX_LISTED = 60

__all__ = ["feature"]

_MOST_SKIPPED = 10


@feature.command
def table(g: Game, *name: str, mod: int = 0) -> None:
    """Roll on a random table, in private if you ask there. Alone, list them.

    Example: !table omens
    """
    if not name:
        table_list(g)
        return
    if len(name) > 1 and name[-1][:1] in ("+", "-") and is_number(name[-1]):
        name, mod = name[:-1], mod + number(name[-1], "The modifier")
    library = TableLibrary(g, whole=g.sender.is_gm)
    found = find_table(g, library, " ".join(name))
    if mod and found in library.prepared:
        g.require_gm("add to a roll on a GM's table")
    private = g.voice.reply_audience is not To.TABLE
    reader = TableRoller(g, library, secret=private, for_player=not g.sender.is_gm)
    result = reader.read(found, modifier=mod)
    text = result.text.replace("{name}", "Someone") if found in library.given else result.text
    answer = [f"{found}:", result.roll, ":", text, reader.working]
    g.voice.reply(*answer)
    if not private:
        mark_seen(g, library, reader.rolled_on)
    elif not g.sender.is_gm and not library.prepared.keys().isdisjoint(reader.rolled_on):
        g.voice.tell_gms(g.sender.player, "rolls in private on", *answer)
        g.voice.reply("(The GMs see this too.)")
    reader.tell_secrets(found)


@feature.command
def table_list(g: Game, words: Text = "") -> None:
    """List the random tables, or those with some words in their names.

    A GM hears in private of those on which the table has seen no roll.
    """
    public = TableLibrary(g, whole=False)
    prepared = TableLibrary(g, whole=g.sender.is_gm).prepared
    unseen = _holding(words, [name for name in prepared if name not in public.prepared])
    known = _holding(words, public.names)
    if known:
        g.voice.reply(f"Random tables: {some_names(known)}.")
    if unseen:
        g.voice.confide(f"Prepared, and not yet seen: {some_names(unseen)}.")
    if not (known or unseen):
        raise Refusal(f'No table has "{shorten(words)}" in its name.' if words else _none(g))


@feature.command(gm=True, secret=True, topic="prepare", taught={"prepare": 60})
def table_new(g: Game, name_and_rows: LongText) -> None:
    """Make a random table. Its rows follow, one a line or parted by |, and may begin with a range.

    Example: !table new weather 1-4 Fog | 5-6 Sleet
    """
    try:
        name, made = read_typed(name_and_rows)
    except TableError as error:
        raise Refusal(f"I made no table: {error} {EXAMPLE}") from None
    tell_of_new(g, name, made, replaced=bool(add_tables(g, pack({name: made}))))


@feature.command(gm=True, topic="prepare")
def table_remove(g: Game, name: Text) -> None:
    """Put away a table that a GM made or loaded. Example: !table remove weather"""
    library = TableLibrary(g, whole=True)
    found = find_table(g, library, name)
    if found in library.given:
        raise Refusal(f"{found} is part of the game's rules, so it stays.")
    seen = found in g.state.read(STATE).seen
    remove_table(g, found)
    (g.voice.reply if seen else g.voice.confide)(f"The table {found} is put away.")


def tell_of_new(g: Game, name: str, made: RandomTable, *, replaced: bool) -> None:
    """Its first and last rows show how it was read."""
    ends = dict.fromkeys((rows_of(made)[0], rows_of(made)[-1]))
    rows = " to ".join(f'{written(r.low, r.high)} "{shorten(r.text)}"' for r in ends)
    size = f"{made.die}, {len(made):,} {'row' if len(made) == 1 else 'rows'}"
    g.voice.confide("A new table:", Bold(name), f"({size}: {rows}).")
    if replaced:
        g.voice.confide("It replaces the one of that name.")
    is_command = f"table {name.split()[0].lower()}" in {
        "table load",
        "table save",
        *feature.declared.commands,
    }
    g.voice.confide("Roll with", Code(f'!table "{name}"' if is_command else f"!table {name}"))


def mark_seen(g: Game, library: TableLibrary, names: list[str]) -> None:
    for name in names:
        if name in library.prepared and name not in g.state.read(STATE).seen:
            g.state.edit(STATE).seen.append(name)


def some_names(names: list[str], most: int = MAX_LISTED) -> str:
    more = f", and {len(names) - most:,} more (try !table list WORD)" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def find_table(g: Game, library: TableLibrary, typed: str) -> str:
    if not library.names:
        raise Refusal(_none(g))
    return library.find(typed)


def _none(g: Game) -> str:
    advice = " Make one: !table new weather Fog | Rain" if g.sender.is_gm else ""
    return f"This game has no random tables.{advice}"


def _holding(words: str, names: list[str]) -> list[str]:
    wanted = fold(words).split()
    return [name for name in names if all(word in fold(name) for word in wanted)]


@feature.command(gm=True, secret=True, topic="prepare", upload=Upload(MAX_BYTES))
def table_load(g: Game, name: Text = "") -> None:
    """Send this with a file of random tables: a list, Markdown, CSV, Foundry's or Datasworn's.

    A name is for a file of one table. Example: !table load omens
    """
    file = needed_file(g, "table load", "paste the rows after !table new NAME, or see !help page")
    if name and not typable(within(name, MAX_NAME, "A table's name")):
        raise Refusal("A table's name needs a letter or a digit. Example: !table load omens")
    (tables, skipped), packed = _read(g.services.catalog, file)
    if len(tables) == 1:
        ((title, table),) = tables.items()
        if name:
            title = typable(name)
            packed = pack({title: table})
        tell_of_new(g, title, table, replaced=bool(add_tables(g, packed)))
    else:
        replaced, names = add_tables(g, packed), list(tables)
        g.voice.confide(Bold(f"Loaded {len(names):,} tables:"), f"{some_names(names)}.")
        if name:
            g.voice.confide("Each is named by its heading, since there are several.")
        if replaced:
            g.voice.confide(f"They replace {some_names(replaced, 10)}.")
        g.voice.confide("Roll with", Code(f"!table {names[0]}"))
    if skipped:
        g.voice.confide("\n", Bold(f"Skipped {len(skipped):,}:"), *skipped[:_MOST_SKIPPED])


@feature.command(gm=True, topic="prepare")
def table_save(g: Game, name: Text) -> None:
    """Be whispered a random table as a file, to edit and load again. Example: !table save omens"""
    library = TableLibrary(g, whole=True)
    found = find_table(g, library, name)
    if not takes_files(g):
        raise Refusal("I cannot send a file on this network. Use the GM's page: see !help page")
    g.voice.later(To.SENDER, partial(_saved, found, library[found]))


@feature.on(hooks.cards)
def cards(g: Game, viewer: Viewer) -> Iterator[Card]:
    if not viewer.runs_the_game:
        return
    file = Enclosure("Or the tables’ file", pasted="The tables’ text")
    fields = file, Blank("A name, for one table", required=False)
    load = Action("Load the tables", "table load", fields, main=True)
    hint = "A list, Markdown, CSV, or Foundry’s or Datasworn’s JSON."
    yield under_files(Form("Random tables", [load], aside=hint), rank=1)
    rows = []
    for name in TableLibrary(g, whole=True).names[:_MOST_ON_THE_PAGE]:
        # Always in quotes, since a table may be called `list` or `new`.
        roll, save = f'table "{name}"', f"table save {quote(name)}"
        actions = Action("Roll", roll, aloud=True), Action("In private", roll), Action("Save", save)
        rows.append(Card(name, actions=actions))
    yield Listing("Tables and decks", rows, style="rows", at_once=8, place="shelf", rank=1)


def _saved(name: str, table: Given) -> Attachment:
    """Each row has its range, so that no row is taken for a title."""
    if isinstance(table, RandomTable):
        die, rows = table.die, [(written(r.low, r.high), r.text) for r in rows_of(table)]
    else:
        die, rows = f"d{len(table)}", [(str(n), text) for n, text in enumerate(table, 1)]
    text = write_sheet([(die, name), *rows])
    file = File(f"{file_name(name)}.csv", text.encode(), "text/csv")
    return Attachment(f"The table {name}.", file)


@reads("table")
def _read(_: Catalog, file: File) -> tuple[Found, Packed]:
    found = read_tables(file.content, name_of(file))
    return found, pack(found.tables)
