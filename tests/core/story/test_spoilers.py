"""A spoiler in a kept post stays covered, or is left out."""

import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from io import BytesIO

import pytest

from nightref._store.sqlite import FILE_NAME, open_to_write
from nightref.adapter import Span
from tests.saved_data.make import FOLDER
from tests.support.exports import import_into, resealed
from tests.support.stories import found, posts
from tests.support.tables import Tables

COVERED = [Span("It was "), Span("the butler", "spoiler"), Span(" after all")]


def bare_words(tables):
    """All that the story's readers are given, but for what their client covers."""
    words = ""
    asked = ["find after", "catchup", "recap", "log", "export", "export html", "export epub"]
    for text in asked:
        answers = tables.whisper("bram", text)
        assert not answers.refused
        for parcel in (letter.parcel for letter in answers.letters):
            words += "".join(span.text for span in parcel.spans if span.style != "spoiler")
            if parcel.file and parcel.file.name.endswith(".epub"):
                with zipfile.ZipFile(BytesIO(parcel.file.content)) as book:
                    words += "".join(book.read(name).decode() for name in book.namelist())
            elif parcel.file:
                words += parcel.file.content.decode()
    return words


@pytest.mark.parametrize("command", ["", "!say Ida "])
@pytest.mark.parametrize(
    ("typed", "is_styled"),
    [("||the butler||", False), ("||the butler||", True), ("the butler", True)],
)
def test_no_reader_gets_it_bare(tables, command, typed, is_styled):
    spans = (Span(command), *COVERED) if is_styled else ()
    said = tables.say("ida", f"{command}It was {typed} after all", spans=spans)
    heard = [span for letter in said.letters for span in letter.parcel.spans]
    assert all(span.style == "spoiler" for span in heard if "butler" in span.text)
    assert [post.spans for post in posts(tables)] == [COVERED]
    words = bare_words(tables)
    assert "butler" not in words
    assert words.count("It was [spoiler] after all") == 3
    assert found(tables, "butler") == []


def test_one_that_an_edit_adds_or_that_spans_lines(tables):
    tables.say("ida", "It was the butler", id="1")
    tables.say("ida", "It was ||the\n\nbutler|| after all", id="2", edits="1")
    assert "butler" not in bare_words(tables)


def test_one_in_a_post_too_long_for_catchup(tables):
    tables.say("ida", "It was ||the butler|| after all. " * 500)
    assert "butler" not in bare_words(tables)


OLD = ["It was ||the ", ["butler", "bold"], "|| after all"]
MENDED = [COVERED[0], Span("the ", "spoiler"), Span("butler", "spoiler"), COVERED[2]]


def test_bars_in_a_store_of_format_2(tmp_path):
    shutil.copy(FOLDER / "format-2" / FILE_NAME, tmp_path)
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as store, store:
        store.execute("UPDATE post SET body = ?", [json.dumps({"text": OLD})])
    with open_to_write(tmp_path) as database:
        assert posts(Tables(database))[0].spans == MENDED


@pytest.mark.thorough
def test_bars_in_an_export_of_format_2():
    old = (FOLDER / "format-2/lodge.json").read_text()
    import_into(tables := Tables(), resealed(old, lambda c: c["posts"][0]["body"].update(text=OLD)))
    assert posts(tables)[0].spans == MENDED


@pytest.mark.parametrize("command", ["!note ", "!ask all ", "!clue "])
@pytest.mark.parametrize("is_styled", [False, True])
def test_one_in_a_note_an_ask_or_a_clue(tables, command, is_styled):
    typed, spans = (
        ("the butler", (Span(command), *COVERED)) if is_styled else ("||the butler||", ())
    )
    answers = [tables.say("gm", f"{command}It was {typed} after all", spans=spans)]
    assert "butler" not in bare_words(tables)
    answers += [tables.say("gm", text) for text in ("!clues", "!note", "!owed", "!undo")]
    heard = [span for each in answers for letter in each.letters for span in letter.parcel.spans]
    assert {span.style for span in heard if "butler" in span.text} == {"spoiler"}
    assert found(tables, "butler") == []
