"""Random tables, as people keep them and type them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nightref._base.errors import Refusal, SetupError
from nightref._campaign import texts
from nightref._features.tables.formats.files import MAX_BYTES, read_tables
from nightref._features.tables.formats.grids import write_sheet
from nightref._features.tables.formats.model import as_rows, rows_of
from nightref._features.tables.formats.typed import read_typed
from nightref.adapter import File
from tests.core.test_archive import exported
from tests.support.exports import import_into, resealed
from tests.support.tables import Tables

WEATHER = ["1-4: Fog", "5-6: Sleet"]
PLAIN = ["Fog", "Sleet", "Hail"]
SIDES = ["Left", "Right", "Left", "Right"]
JAR = ["A sealed jar of grey sand.", "A boot."]
SIGNED = ["-1: Fog", "0: Sleet", "1: Hail"]


def foundry(*results, name="Sky", formula="1d6"):
    rows = [{"range": ends, **more} for ends, more in zip(([1, 4], [5, 6]), results, strict=False)]
    return json.dumps({"name": name, "formula": formula, "results": rows}, indent=1)


def datasworn(*rows):
    table = {"name": "Sky", "_id": "oracle:a/sky", "dice": "1d6", "rows": rows}
    return json.dumps({"oracles": {"a": {"name": "Outdoors", "contents": {"sky": table}}}})


def read(name, text):
    found = read_tables(text.encode(), name)
    return {title: as_rows(table) for title, table in found.tables.items()}


FILES = [
    ("Sky.txt", "Fog\nSleet\n\nHail\n", PLAIN),
    ("a.txt", "d3 Sky\nFog\nSleet\nHail", PLAIN),
    ("a.txt", "Sky:\n- Fog\n- Sleet\n- Hail", PLAIN),
    ("a.txt", "Sky\n\nFog\nSleet\nHail", PLAIN),
    ("a.txt", "d6 Sky\n### What it does\n1-4 Fog\n5-6 Sleet", WEATHER),
    ("a.txt", "Sky\n1–4. Fog\n5–6. Sleet", WEATHER),
    ("Sky.txt", "2d4 wolves\nA bear\n3 rats", ["1: 2d4 wolves", "2: A bear", "3: 3 rats"]),
    ("Sky.txt", "1. Fog, and\n   rain\n2. Sleet", ["Fog, and rain", "Sleet"]),
    ("Sky.txt", "1-4\tFog\n5-6\tSleet", WEATHER),
    ("Sky.csv", "01-04|Fog ### thick\n05-06|Sleet", ["1-4: Fog (thick)", WEATHER[1]]),
    ("Sky.csv", 'd6,Sky\n1-4,"Fog, thick"\n5-6,Sleet\n,\n', ["1-4: Fog, thick", WEATHER[1]]),
    ("Sky.csv", 'sep=;\nRoll;Result\n="1-4";Fog\n5-6;Sleet', WEATHER),
    ("a.csv", "Sky,,\n\n,Result,d6\n,Fog,1-4\n,Sleet,5-6", WEATHER),
    ("Sky.csv", "```csv\nFog,1-4\nSleet,5-6\n```", WEATHER),
    ("a.csv", "d3 Sky\nFog\nSleet\nHail", PLAIN),
    ("Sky.csv", "Result\nFog\nSleet\nHail", PLAIN),
    ("Sky.csv", "min,max,text\n1,4,Fog\n5,6,Sleet", WEATHER),
    ("Sky.csv", "name,weight\nFog,4\nSleet,2", WEATHER),
    ("Sky.csv", "Fog\nSleet, cold\nHail", ["Fog", "Sleet, cold", "Hail"]),
    ("Sky.csv", "d3,1,2,3\nSky,Fog,Sleet,Hail", PLAIN),
    ("a.md", "# Sky\n\n1. Fog\n1. *Sleet*\n1. [Hail](hail.md)", PLAIN),
    ("a.md", "Sky\n===\nRoll at dawn.\n\n* Fog\n* Sleet\n* [[Ice|Hail]]\n\nThat is all.", PLAIN),
    ("a.md", "## Sky (d6)\n1-4 Fog\n5-6 Sleet", WEATHER),
    ("a.md", "---\na: b\n---\n# Sky\n`dice: 1d6`|A\n:-:|-\n1-4|**Fog**\n5-6|Sleet", WEATHER),
    ("a.md", "# Sky\n|d3|1|2|3|\n|-|-|-|-|\n|Sky|Fog|Sleet|Hail|", PLAIN),
    ("a.md", "# Sky\n|d3|A|d3|A|\n|-|-|-|-|\n|1|Fog|3|Hail|\n|2|Sleet|||", PLAIN),
    ("a.md", "# Sky\n|d1|A|Wind|\n|-|-|-|\n|1|a \\| b|2*3*4|", ["a | b; Wind: 2*3*4"]),
    ("a.json", foundry({"text": "Fog"}, {"text": "<p>Sleet</p>"}), WEATHER),
    (
        "a.json",
        foundry(
            {"name": "Fog", "description": "<p>[[/r 1d4 # long]] hours &amp; more</p>"},
            {"name": "Wind", "documentUuid": "RollTable.x", "description": "@UUID[Item.y]{Hat}"},
        ),
        ["1-4: Fog: [[1d4]] hours & more", "5-6: [[table Wind]]: Hat"],
    ),
    (
        "a.json",
        datasworn(
            {"min": 1, "max": 4, "text": "[Fog](id:x)"},
            {"min": None, "max": None, "text": "Only to read"},
            {"roll": {"min": 5, "max": 6}, "text": "Again", "oracle_rolls": [{"auto": True}]},
        ),
        ["1-4: Fog", "5-6: Again → [[table Sky]]"],
    ),
    ("Sky.json", json.dumps(PLAIN), PLAIN),
    ("Sky.txt", "01–50\nFog\n51–00\nSleet", ["1-50: Fog", "51-100: Sleet"]),
    ("a.txt", "Sky\n\nd6\nResult\n\n1-4\n\nFog\n\n5-6\n\nSleet", WEATHER),
    ("a.md", "# Sky\n1-4\nFog\n5-6\nSleet", WEATHER),
    ("Sky.txt", "1\n3 rats\n2\nFog", ["1: 3 rats", "2: Fog"]),
    ("Sky.txt", "1-4\n10\n5-6\n20", ["1-4: 10", "5-6: 20"]),
    ("Sky.txt", "Fog\n7\nSleet\n20", ["1: Fog", "2: 7", "3: Sleet", "4: 20"]),
    ("Sky.txt", "1, 3 Left\n2, 4 Right", SIDES),
    ("Sky.txt", "1 or 3: Left\n2,4. Right", SIDES),
    ("Sky.csv", 'd4,Way\n"1, 3",Left\n"2,4",Right', SIDES),
    ("Sky.md", "|d4|Way|\n|-|-|\n|1, 3|Left|\n|2, 4|Right|", SIDES),
    ("Sky.txt", "1, Fog\n2, Sleet\n3, Hail", PLAIN),
    ("Sky.txt", "1,000 gold\n2,500 gold", ["1,000 gold", "2,500 gold"]),
    ("Sky.csv", "name,weight\nFog,\nSleet,2", ["1: Fog", "2-3: Sleet"]),
    ("Sky.csv", "Weight;Sky\n2;Fog\n0;Snow\n;Sleet", ["1-2: Fog", "3: Sleet"]),
    ("Sky.csv", "name,weight\nFog,4\nSleet,2\nTotal,6", WEATHER),
    ("Sky.csv", "text,max,min\nFog,4,1\nSleet,6,5", WEATHER),
    ("Sky.csv", "name,weight\nRope,5 lb\nKey,", ["Rope; weight: 5 lb", "Key"]),
    ("Sky.txt", "1 A sealed jar of grey\nsand.\n2 A boot.", JAR),
    ("Sky.txt", "• A sealed jar of grey\nsand.\n• A boot.", JAR),
    ("a.txt", "Sky\n1\nA sealed jar of grey\nsand.\n2\nA boot.", JAR),
    ("Sky.txt", "1 A boot.\n2 A sealed jar of grey\nsand.", JAR[::-1]),
    ("Sky.txt", "1 A sealed jar of\n30 coins.\n2 A boot.", ["A sealed jar of 30 coins.", JAR[1]]),
    ("a.txt", "d2\tSky\n1\tA sealed jar of grey\nsand.\n2\tA boot.", JAR),
    ("Sky.txt", "1 A sealed\njar of\ngrey sand.\n2 A boot.", JAR),
    ("Sky.txt", "1\nFog.\nDark.\n2\nHail.\nCold.", ["Fog. Dark.", "Hail. Cold."]),
    ("Sky.txt", "1\n2\n3\nFog", ["1: 1", "2: 2", "3: 3", "4: Fog"]),
    ("Sky.txt", "-1 Fog\n0 Sleet\n+1 Hail", SIGNED),
    ("Sky.txt", "+1 Hail\n0 Sleet\n−1 Fog", SIGNED),
    ("a.md", "# Sky\n+1 Hail\n0 Sleet\n-1 Fog", SIGNED),
    ("Sky.csv", "Roll,Sky\n-1,Fog\n0,Sleet\n+1,Hail", SIGNED),
    ("Sky.txt", "A ring\n+1 sword\n+2 axe", ["A ring", "+1 sword", "+2 axe"]),
    ("Sky.txt", "-1 HP\n-2 SP", ["1: -1 HP", "2: -2 SP"]),
    ("Sky.md", "|d1|A|\n|-|-|\n|1|`dice: 1d4\\|avg` boars|", ["[[1d4]] boars"]),
    ("Sky.md", "- `dice: 1d4|avg|nodice` boars\n- a", ["[[1d4]] boars", "a"]),
]


@pytest.mark.parametrize(("name", "text", "rows"), FILES)
def test_a_file_of_one_table(name, text, rows):
    assert read(name, text) == {"Sky": rows}
    from_windows = text.replace("\n", "\r\n").encode("utf-16")
    assert as_rows(read_tables(from_windows, name).tables["Sky"]) == rows


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("[[2d4]]{2d4} wolves", "[[2d4]] wolves"),
        ("[[/r 1d4]]{1d4 potions} in a crate", "[[1d4]] potions in a crate"),
        ("[[/r 1d6*10 # gold]]{d6 × 10 gp}", "[[1d6*10]] gp"),
        ("[[/roll 1d6[fire] + 2]]{Burns}", "Burns ([[1d6 + 2]])"),
        ("[[/gmr 1d4]] Guards", "[[gm]][[1d4]][[/gm]] Guards"),
        ("<blockquote>Run</blockquote><hr />now<!-- a -->", "Run now"),
        ("A hat @UUID[Item.abc] @Item[aB3dE6gH9jK2mN5p] &Reference[prone]", "A hat prone"),
        ("Again @UUID[RollTable.elsewhere]", "Again"),
        ('<section class="secret revealed">Known</section>', "Known"),
        (
            "A<section id=x class='a secret'>B<section>C</section>D</section>E",
            "A [[gm]]B C D[[/gm]] E",
        ),
    ],
)
def test_foundrys_marks(html, text):
    assert read("a.json", foundry({"text": html}, {"text": "b"}))["Sky"][0] == f"1-4: {text}"


def test_many_tables_are_named_by_their_headings_and_the_unread_are_named():
    grid = "|d2|{}|\n|-|-|\n|1|a|\n|2|[[Sea]] [[Ship]]|\n".format
    text = (
        f"# Spring\n## Sky\n{grid('A')}# Winter\n## Sky\n{grid('A')}"
        f"# Inn\n{grid('Food')}\n{grid('Drink')}# Sea\n- a\n- b\n"
        "# Old\n<table><tr><td>1</td></tr></table>\n# Torn\n|d6|A|\n|-|-|\n|1-2|a|\n|4-6|b|"
    )
    tables, skipped = read_tables(text.encode(), "a.md")
    assert list(tables) == ["Spring Sky", "Winter Sky", "Inn Food", "Inn Drink", "Sea"]
    assert as_rows(tables["Inn Food"]) == ["a", "[[table Sea]] Ship"]
    assert skipped[0].startswith("Old, line 27: it is HTML")
    assert skipped[1] == "Torn, line 32: there is a gap: no row has 3 on 1d6."
    assert list(read("a.txt", "d2 Sky\na\nb\n\nSea\n1 a\n2 b")) == ["Sky", "Sea"]
    assert list(read("a.csv", "Sky\nd2,A\n1,a\n2,b\n\nSea\n1,a\n2,b")) == ["Sky", "Sea"]


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("a.txt", "d6 Sky\n1-4 Fog\n4-6 Sleet", "line 3: there is an overlap: 4 is .* line 2"),
        ("a.txt", "d4 Sky\nFog\nSleet", "1d4 needs 4 rows"),
        ("a.txt", "1 Fog\nSleet\n3 Hail", 'line 2: "Sleet" has no number'),
        ("a.tsv", "d6\tA\n1-4\t\n5-6\t", "line 2: the row has no text"),
        ("a.csv", "d6,A\n04-Jan,Fog\n5-6,Sleet", "line 2: .* made it a date"),
        ("a.csv", '1,"Fog\n2,Sleet\n3,Hail', "line 1: a quotation mark is never closed"),
        ("a.json", foundry({"text": "Fog"}), "line 6: there is a gap: no row has 5-6"),
        ("a.json", foundry({"text": "a"}, formula="@level"), "no die for a table"),
        ("a.json", '{"name": "Sky",\n"results": [', "line 2: this is not valid JSON"),
        ("a.json", "[" * 5000, "nested too deeply"),
        ("a.md", "|d2|1|2|\n|-|-|-|\n|1|a|b|\n|2|c|d|", "a grid for two dice"),
        ("a.txt", "1 gold\n2 gold\n3 gold", "line 1: .* or an amount"),
        ("a.txt", "1 wolf\n3 rats\n2 bears", "line 2: .* or an amount"),
        ("a.txt", "1, A wolf\n2, 3 rats", "line 2: .* several numbers, or with an amount"),
        ("a.txt", "1 Fog 3 Hail\n2 Sleet 4 Snow", "line 1: .* two side by side"),
        ("a.txt", "1-4 Fog 5-6 Sleet", "line 1: .* two side by side"),
        ("a.txt", "1 A jar.\n2 A boot that holds\n3 coins.", "line 3: .* end of the one above"),
        ("a.txt", "1 A sealed jar of sand.\nRare\n2 A boot.", 'line 2: "Rare" has no number'),
        ("a.txt", "1 A sealed jar of grey\nsand.\n3 A boot.", "line 2: .* has no number"),
        ("a.txt", "Fog\n51-00\nSleet", "line 2: .* the next line's range"),
        ("a.txt", "1, 3 Left\n2, 3 Right", "line 2: there is an overlap: 3"),
        ("a.csv", "name,weight\nFog,2\nSleet,0.5", "line 3: .* or what a thing weighs"),
        ("a.csv", "min,max,text\n1E+00,4,Fog\n5E+00,6,Sleet", "line 2: .* no number or range"),
        ("a.txt", "1-4 fog, 5-6 sleet", "line 1: .* two side by side"),
        ("a.txt", "1\n2\nFog\nSleet", "line 1: .* another line's number"),
        ("a.xlsx", "PK\3\4", "Save it as plain text"),
        ("a.txt", "\n", "no table"),
        pytest.param("a.txt", "a" * (MAX_BYTES + 1), "over the limit of 2 MB", id="large"),
    ],
)
def test_a_mistake_in_a_file_is_named(name, text, problem):
    with pytest.raises(SetupError, match=problem):
        read(name, text)


@pytest.mark.parametrize(
    ("typed", "name", "rows"),
    [
        ("sky Fog | Sleet | Hail", "sky", PLAIN),
        ("sky | Fog | Sleet | Hail |", "sky", PLAIN),
        ('"night sky": Fog | Sleet | Hail', "night sky", PLAIN),
        ("night sky\n- Fog\n- Sleet | Hail", "night sky", PLAIN),
        ("night sky 1-4 Fog | 5-6 Sleet", "night sky", WEATHER),
        ("Level 2 sky\n1-4 | Fog\n5-6 | Sleet", "Level 2 sky", WEATHER),
        ("sky\n| d6 | Sky |\n|--|--|\n| 1-4 | Fog |\n| 5-6 | Sleet |", "sky", WEATHER),
        ("sky 2d4 2-4 Fog | 5-8 Sleet", "sky", ["2d4", "2-4: Fog", "5-8: Sleet"]),
        ('"sky" 2d4 2-4 Fog | 5-8 Sleet', "sky", ["2d4", "2-4: Fog", "5-8: Sleet"]),
        ("omens A bell | 3 rats | Fog", "omens", ["1: A bell", "2: 3 rats", "3: Fog"]),
        ("omens A bell | 3 rats", "omens", ["1: A bell", "2: 3 rats"]),
        ("sky 1, 3 Left | 2, 4 Right", "sky", SIDES),
        ("sky -1 Fog | 0 Sleet | +1 Hail", "sky", SIGNED),
        ("sky +1 Hail | 0 Sleet | -1 Fog", "sky", SIGNED),
        ("sky\n1–4\nFog\n5–6\nSleet", "sky", WEATHER),
        ("sky\n1 A sealed jar of grey\nsand.\n2 A boot.", "sky", JAR),
        ("loot A ring | +1 sword | +2 axe", "loot", ["A ring", "+1 sword", "+2 axe"]),
        ("loot 1: gold | 2: gold", "loot", ["gold", "gold"]),
        ("sky\nd6 Effect\n1–4\nFog\n5–6\nSleet", "sky", WEATHER),
        ("sky\nd6\nResult\n1–4\nFog\n5–6\nSleet", "sky", WEATHER),
        ("sky 3 Hail | 2 Sleet | 1 Fog", "sky", PLAIN),
        ("blows 1d4 | 1d6", "blows", ["1: 1d4", "2: 1d6"]),
    ],
)
def test_a_typed_table(typed, name, rows):
    title, table = read_typed(typed)
    assert (title, as_rows(table)) == (name, rows)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(
    st.sampled_from(FILES),
    st.integers(0, 200),
    st.integers(0, 9),
    st.text('|\n-1d,"#[:', max_size=4),
)
def test_a_damaged_file_is_read_or_refused(file, at, cut, put):
    name, text, _ = file
    at %= len(text)
    text = text[:at] + put + text[at + cut :]
    for attempt in (lambda: read(name, text), lambda: read_typed(f"sky\n{text}")[1]):
        try:
            assert attempt()
        except (SetupError, Refusal) as error:
            assert "\n" not in str(error)


def load(tables, text, command="table load"):
    return tables.say("gm", f"!{command}", file=File("sky.md", text.encode()))


def test_a_file_is_loaded_in_secret_and_undone_whole():
    tables = Tables().lodge()
    before = tables.stored()
    answers = load(tables, "# Sky\n- Fog\n- !undo\n# Sea\n- a\n- b\n# Torn\n1. a\n3. b")
    assert answers.places == ["gm"]
    assert "Loaded 2 tables: Sky, Sea." in answers.text
    assert "Skipped 1: Torn, line 9: there is a gap" in answers.text
    assert "Sky" not in tables.say("gm", "!undo").to("#lodge")
    assert tables.stored() == before
    tables.say("gm", "!redo")
    assert tables.say("gm", "!table sky", dice=[2]).text == "Sky: 1d2 [2] = 2: !undo"
    assert "It replaces" in load(tables, "- Hail\n- Snow", "table load SKY").text
    assert tables.say("ida", "!table sky").refused
    assert "needs a file" in tables.say("gm", "!table load").text


def test_the_state_holds_only_names_and_an_export_holds_the_rows():
    tables = Tables().lodge()
    size = tables.campaign().parts.size
    load(tables, "".join(f"- Thing {n}\n" for n in range(1, 3001)))
    assert tables.campaign().parts.size < size + 100
    text = exported(tables)
    again = Tables()
    import_into(again, text)
    assert "Thing 3000" in again.say("gm", "!table sky", dice=[3000]).text
    with pytest.raises(SetupError, match="the table sky is missing"):
        import_into(Tables(), resealed(text, lambda campaign: campaign["sources"].clear()))


def test_tables_that_nothing_can_bring_back_make_way(monkeypatch):
    monkeypatch.setattr(texts, "MAX_BYTES", 250)
    tables = Tables().lodge()
    assert not tables.whisper("gm", f"table new a {'a' * 100}").refused
    tables.whisper("gm", "table remove a")
    assert not tables.whisper("gm", f"table new b {'b' * 100}").refused
    assert "could still bring back" in tables.whisper("gm", f"table new c {'c' * 100}").text
    with tables.store.database.transaction():
        tables.store.journal.drop_revisions(1)
    assert not tables.whisper("gm", f"table new c {'c' * 100}").refused
    assert "bbb" in tables.whisper("gm", "table b").text


def test_a_name_is_found_among_hundreds():
    tables = Tables().lodge()
    load(
        tables,
        "".join(f"# Far region {n}\n- a\n- b\n" for n in range(400, 0, -1)) + "# Omens\n- c\n- d",
    )
    assert tables.say("gm", "!table region 3").text.startswith("Far region 3:")
    assert "could be" in tables.say("gm", "!table region").text
    assert "Did you mean Omens?" in tables.say("gm", "!table omenz").text


@pytest.mark.parametrize("text", ["=SUM(A1)", "-5 HP", "+1 sword", "@all", "'=x", "=5"])
def test_a_saved_text_is_no_formula_and_loads_as_it_was(text):
    sheet = write_sheet([("d4", "Omens"), ("1-3", text), ("4", "'Tis night")])
    assert sheet.splitlines()[1:] == [f"'1-3,'{text}", "4,'Tis night"]
    (table,) = read_tables(sheet.encode(), "omens.csv").tables.values()
    assert [row.text for row in rows_of(table)] == [text, "'Tis night"]


def test_a_scenarios_table_may_be_pasted_as_it_was_copied():
    tables = Tables().lodge()
    text = 'ruleset = "horrors"\n[tables]\nsky = """\n1–4\nFog\n5–6\nSleet | hail\n"""'
    tables.say("gm", "!scenario load", file=File("a.toml", text.encode()))
    assert tables.say("gm", "!table sky", dice=[5]).text == "sky: 1d6 [5] = 5: Sleet | hail"
