"""Random tables as files."""

from functools import partial

from nightref._base.errors import Refusal
from nightref._base.messages import File, Upload
from nightref._features.tables.commands import find_table, some_names, tell_of_new
from nightref._features.tables.formats.bundles import Packed, pack
from nightref._features.tables.formats.files import MAX_BYTES, MAX_NAME, Found, read_tables, typable
from nightref._features.tables.formats.grids import write_sheet
from nightref._features.tables.formats.model import RandomTable, rows_of
from nightref._features.tables.formats.ranges import written
from nightref._features.tables.library import Given, Library, add_tables
from nightref._files.text import file_name
from nightref._game.events import To
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.reading_files import name_of, needed_file, reads
from nightref._game.speech import Attachment, Bold, Code
from nightref._game.uploads import takes_files
from nightref._parsing.signature import Text
from nightref._parsing.words import within
from nightref._rules.catalog import Catalog

_MOST_SKIPPED = 10

feature = Feature("table_files", topic="prepare")


@feature.command(gm=True, secret=True, upload=Upload(MAX_BYTES))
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


@feature.command(gm=True)
def table_save(g: Game, name: Text) -> None:
    """Be whispered a random table as a file, to edit and load again. Example: !table save omens"""
    library = Library(g, whole=True)
    found = find_table(g, library, name)
    if not takes_files(g):
        raise Refusal("I cannot send a file on this network. Use the GM's page: see !help page")
    g.voice.later(To.SENDER, partial(_saved, found, library[found]))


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
