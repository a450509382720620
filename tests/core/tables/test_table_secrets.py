"""What a row keeps for the GMs, and what a player can read without them."""

import pytest

from nightref import Plugin
from nightref._base.errors import Refusal
from nightref._features.tables.formats.model import RandomTable, as_rows
from nightref._features.tables.formats.secrets import split_secrets
from nightref._features.tables.formats.typed import read_typed
from nightref._files.text import FileError
from nightref.adapter import File
from tests.core.tables.test_table_files import foundry, read
from tests.support.tables import Tables

CHEST = '<p>A chest.</p><section class="secret"><p>A mimic, with [[/r 1d8]] teeth.</p></section>'


@pytest.fixture
def tables():
    tables = Tables().lodge()
    text = foundry({"description": CHEST}, {"text": "<section class=secret>A mimic."}, name="Loot")
    tables.whisper("gm", "!table load", file=File("loot.json", text.encode()))
    tables.say("gm", "!table loot", dice=[1, 7])
    return tables


def assert_only_for_the_gm(answers, place):
    assert "A chest." in answers.to(place)
    assert "mimic" not in answers.to(place)
    assert "1d8" not in answers.to(place)
    assert "A mimic, with 7 teeth." in answers.to("gm")


def test_a_secret_goes_to_the_gms_whoever_rolls(tables):
    assert_only_for_the_gm(tables.say("gm", "!table loot", dice=[1, 7]), "#lodge")
    assert_only_for_the_gm(tables.say("ida", "!table loot", dice=[1, 7]), "#lodge")
    assert_only_for_the_gm(tables.whisper("ida", "!table loot", dice=[1, 7]), "ida")
    assert tables.say("gm", "!table loot", dice=[6]).to("#lodge").endswith("(the GM's to tell)")
    for command in ("!log 20", "!recap", "!find mimic", "!export", "!export html"):
        for who in ("ida", "gm"):
            assert "teeth" not in tables.say(who, command).to("#lodge")
        assert "teeth" not in tables.whisper("ida", command).text
    assert "teeth" in tables.whisper("gm", "!log 20").text


def test_a_secret_stays_one_in_a_deck_and_in_another_table(tables):
    tables.say("gm", "!deck new hoard loot")
    assert_only_for_the_gm(tables.say("ida", "!draw hoard", dice=[1, 7]), "#lodge")
    tables.whisper("gm", "!table new room Dust | [[table loot]]")
    assert_only_for_the_gm(tables.say("gm", "!table room", dice=[2, 1, 7]), "#lodge")


@pytest.mark.parametrize(("kind", "name"), [("table", "loot"), ("scenario", "")])
def test_a_secret_stays_one_when_it_is_saved_and_loaded(tables, kind, name):
    saved = tables.whisper("gm", f"!{kind} save {name}")
    (file,) = [letter.parcel.file for letter in saved.letters if letter.parcel.file]
    again = Tables().lodge()
    assert not again.say("gm", f"!{kind} load {name}", file=file).refused
    assert_only_for_the_gm(again.say("gm", "!table loot", dice=[1, 7]), "#lodge")


def test_a_table_that_only_a_secret_names_stays_hidden(tables):
    tables.whisper("gm", "!table new traps Needle | Gas")
    tables.whisper("gm", "!table new doors Oak [[gm]][[table traps]][[/gm]] door | Iron")
    answers = tables.say("gm", "!table doors", dice=[1, 2])
    assert answers.to("#lodge") == "doors: 1d2 [1] = 1: Oak door"
    assert "Gas" in answers.to("gm")
    assert "Gas" in tables.say("ida", "!table doors", dice=[1, 2]).to("gm")
    assert "traps" not in tables.say("ida", "!table list").text


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("", "A chest. [[gm]]A mimic.\nIt has teeth.[[/gm]]\nA box.", "line 2"),
        ("", "A chest.\nA box.[[/gm]]", "line 3"),
        ("", "A chest. <span hidden>A mimic.\nIt has teeth.\nRun.</span>", "line 2"),
        ("a.txt", "A box.\nA chest. [[gm]]A mimic.\nIt has teeth.", "line 2"),
        ("a.csv", "1,A box.\n2,[[/gm]]A mimic.[[gm]]", "line 2"),
        ("a.md", "# Loot\n[[gm]]\n\n- A mimic\n- Teeth\n\n[[/gm]]", "line 2"),
        ("a.json", '["A box.", "[[gm]]A mimic."]', "row 2"),
    ],
)
def test_a_secret_that_reaches_out_of_its_row_is_refused(name, text, place):
    with pytest.raises((Refusal, FileError), match=f"{place}: each .* must be closed"):
        read(name, text) if name else read_typed(f"dd\n{text}")


def test_so_is_one_in_a_rulesets_table():
    with pytest.raises(Refusal, match="row 1: each"):
        RandomTable(["[[gm]]A mimic.", "Teeth.[[/gm]]"])


@pytest.mark.parametrize("parter", ["\n", " | "])
@pytest.mark.parametrize(
    "row", ["A chest. [[gm]]Mimic | teeth[[/gm]]", "A door ||trapped||", "“It’s shut！”"]
)
def test_a_typed_row_stays_whole(parter, row):
    assert as_rows(read_typed(f"t{parter}{row}{parter}A wall")[1]) == [row, "A wall"]


def test_a_pasted_column_for_the_gms_is_refused():
    with pytest.raises(Refusal, match="line 2: I cannot see where"):
        read_typed("t\nd2 Loot GM only\n1 Chest mimic\n2 Box empty")


GRIDS = [
    ("a.csv", "d2,Loot,{}\n1,Ida’s chest,mimic\n2,A box,"),
    ("a.csv", "Loot,{}\nIda’s chest,mimic\nA box,"),
    ("a.md", "|d2|{}|Loot|\n|-|-|-|\n|1|mimic|Ida’s chest|\n|2||A box|"),
]


@pytest.mark.parametrize(("name", "grid"), GRIDS)
@pytest.mark.parametrize("title", ["GM only", "GM’s notes", "Secret", "Notes (DM only)", "Hidden"])
def test_a_column_for_the_gms(name, grid, title):
    rows = [f"Ida’s chest [[gm]]{title}: mimic[[/gm]]", "A box"]
    assert read(name, grid.format(title)) == {"a": rows}


@pytest.mark.parametrize("title", ["DM", "Keeper", "Secret door", "Notes"])
def test_a_column_for_all(title):
    assert read("a.csv", GRIDS[0][1].format(title))["a"][0] == f"Ida’s chest; {title}: mimic"


@pytest.mark.parametrize(
    ("html", "known"),
    [
        ('<span style="color: red; display: none">B</span>', "A"),
        ("<p hidden>B</p>", "A"),
        ('<em hidden="">B</em>', "A"),
        ("[[ GM ]]B[[/gm]]", "A"),
        ('<span aria-hidden="true" title="a hidden door" style="overflow:hidden">B</span>', "A B"),
        ("<img hidden>B", "A B"),
    ],
)
def test_what_html_hides(html, known):
    for name, text in (
        ("a.json", foundry({"text": f"A {html}"}, {"text": "C"})),
        ("a.md", f"- A {html}\n- C"),
    ):
        (rows,) = read(name, text).values()
        assert split_secrets(rows[0])[0].removeprefix("1-4: ") == known


def test_a_rulesets_plain_list_keeps_its_secrets():
    plugin = Plugin("loot")

    @plugin.hook
    def random_tables(t):
        return {"loot": ["A chest. [[gm]]A mimic.[[/gm]]", "A box."]}

    tables = Tables(plugins=[plugin]).lodge()
    answers = tables.say("ida", "!table loot", dice=[1])
    assert answers.to("#lodge").endswith(": A chest.")
    assert "A mimic." in answers.to("gm")
