"""What the story keeps of a post, and what an edit, a redaction or an erasure leaves."""

from contextlib import closing

import pytest
from markdown_it import MarkdownIt

from nightref._cli.moving import export_campaign, import_campaign
from nightref._engine.engine import Engine
from nightref._features.story.rows import MAX_POST
from nightref._files.pictures import key_of
from nightref._runtime.config import Config
from nightref._store.sqlite import in_memory
from nightref.adapter import File, Span
from tests.support.pictures import png
from tests.support.stories import found, kept, posts
from tests.support.tables import Tables


def on_disk(folder):
    return b"".join(path.read_bytes() for path in (folder / "data").iterdir() if path.is_file())


def test_a_post_keeps_its_own_typography_and_paragraphs(tables):
    tables.say("ida", "“Wait—” she said.\r\n\r\n\r\n// brb\n\n快跑！ ((sorry,\nback)) Now.\0")
    assert kept(tables) == ["“Wait—” she said.\n\n快跑！ Now."]


def test_a_commands_brackets_begin_no_aside(tables):
    tables.say("ida", "!roll ((1d6+1)*2)\nI run.")
    assert kept(tables) == ["I run."]


@pytest.mark.parametrize("command", ["", "!say Ida "])
def test_emphasis_takes_the_place_of_its_signs(tables, command):
    shown = (
        *(Span(f"{command}No, "), Span("no", "italic"), Span(", 2*3 ")),
        *(Span("long years", "bold"), Span(" ((")),
        *(Span("brb", "bold"), Span("))")),
    )
    tables.say("ida", f"{command}No, *no*, 2*3 **long years** ((**brb**))", spans=shown)
    (post,) = posts(tables)
    assert post.spans == [Span("No, "), shown[1], Span(", 2*3 "), shown[3]]


def test_spans_never_add_a_word(tables):
    tables.say("ida", "I hide.", spans=(Span("Something else", "bold"),))
    assert kept(tables) == ["I hide."]


def test_a_speech_is_a_parcel_of_its_own_with_its_speaker(tables):
    tables.say("gm", "!ask Ida Are you there?")
    parcels = [letter.parcel for letter in tables.whisper("ida", "say Ida I am here.").letters]
    speech, news = (parcel for parcel in parcels if parcel.room)
    assert (speech.speaker, news.speaker) == ("Ida", None)
    assert speech.spans == (Span("Ida:", "bold"), Span(" "), Span("I am here.", "prose"))


def test_each_room_is_told_and_an_encrypted_one_is_warned(tables):
    linked = tables.say("@gm", f"!link {tables.say('gm', '!link').code}", "!hall", encrypted=True)
    tables.say("gm", "!story off")
    for told in (linked, tables.say("gm", "!story on"), tables.say("cleo", "!char new Cleo")):
        assert all("!story me off" in told.to(room) for room in ("#lodge", "!hall"))
        assert "my store is not" in told.to("!hall")
        assert "my store is not" not in told.to("#lodge")
    assert "my store is not" in tables.say("ida", "Hello", encrypted=True).to("#lodge")
    tables.say("gm", "!campaign end")
    assert "!story me off" in tables.say("gm", "!campaign resume").text


def test_only_its_author_edits_a_post(tables):
    tables.say("ida", "I swing.\n!roll d6\nI duck.", id="$1")
    tables.say("bram", "I lie.", id="$2", edits="$1")
    tables.say("ida", "I lie.", "#elsewhere", id="$3", edits="$1")
    assert kept(tables) == ["I swing.", "I duck."]
    assert not tables.say("ida", "I stab.\n!roll d6\nI dodge.", id="$4", edits="$1").letters
    assert kept(tables) == ["I stab.", "I dodge."]
    tables.say("ida", "((never mind))", id="$5", edits="$1")
    assert kept(tables) == []
    tables.say("ida", "I wait.", id="$6", edits="$1")
    assert kept(tables) == ["I wait."]
    tables.say("ida", "", id="$7", retracts="$6")
    assert kept(tables) == []


@pytest.mark.parametrize(
    ("edit", "left"),
    [("Rain.\n!whisper Ida\nRun", []), ("Rain.\n!wisper Ida\nRun", ["Rain."]), ("Rain.\n!x", [])],
)
def test_an_edit_brings_in_no_secret(tables, edit, left):
    tables.say("gm", "Mist.\n!roll d6", id="$1")
    tables.say("gm", edit, id="$2", edits="$1")
    assert kept(tables) == left


def test_its_author_or_its_rooms_moderator_redacts_a_post(tables):
    for id, text in enumerate(("One.", "!say Ida Two.", "Three.")):
        tables.say("ida", text, id=f"${id}")
    tables.say("bram", "", retracts="$0")
    tables.say("bram", "", "#elsewhere", retracts="$0", moderator=True)
    assert len(kept(tables)) == 3
    tables.say("mod", "", retracts="$0", moderator=True)
    tables.say("ida", "", retracts="$1")
    tables.say("ida", "One again.", id="$4", edits="$0")
    assert kept(tables) == ["Three."]


@pytest.mark.parametrize(
    ("who", "text", "more"),
    [
        ("ida", "!story me off", {}),
        ("ida", "!forget me", {}),
        ("ida", "", {"retracts": "$1"}),
        ("ida", "An owl calls.", {"edits": "$1"}),
        ("gm", "!campaign delete Lodge confirm", {}),
    ],
)
def test_what_is_erased_leaves_the_index_and_the_file(tables, tmp_path, who, text, more):
    tables.say("ida", "A qnightjar calls.", id="$1")
    for number in range(210):
        tables.say("bram", f"Step {number}, word{number}.")
    assert b"qnightjar" in on_disk(tmp_path)
    tables.say(who, text, **more)
    assert b"nightjar" not in on_disk(tmp_path)
    tables.store.database.run(
        "INSERT INTO passage_index (passage_index, rank) VALUES ('integrity-check', 1)"
    )
    if who == "ida":
        assert found(tables, "word7") == ["Step 7, word7."]
        assert found(tables, "owl") == ["An owl calls."] * ("edits" in more)


def test_a_forgotten_persons_notes_leave_the_index(tables, tmp_path):
    tables.whisper("ida", "whisper gm A qnightjar calls")
    assert "calls" in tables.whisper("gm", "find qnightjar").text
    tables.whisper("ida", "forget me")
    assert b"nightjar" not in on_disk(tmp_path)


def test_opting_out_covers_both_of_a_persons_accounts(tables):
    tables.say("@gm", f"!link {tables.say('gm', '!link').code}", "!hall")
    tables.say("@ida", "!char new Ivy\nFrom Matrix.", "!hall")
    tables.say("ida", "From IRC.")
    tables.whisper("@ida", f"iam {tables.whisper('ida', 'iam').code}")
    assert "erased 2" in tables.say("ida", "Last words.\n!story me off").text
    tables.say("@ida", "From Matrix again.", "!hall")
    assert kept(tables) == []


def test_past_a_limit_the_writer_is_told_once(tables):
    assert "first 20,000 characters" in tables.say("ida", "ah " * MAX_POST).text
    assert len(kept(tables)[0]) == MAX_POST + 1
    tables.stage.engine = Engine(tables.stage.services, commands_per_minute=2)
    told = [tables.say("bram", "More.").text for _ in range(8)]
    assert [bool(text) for text in told] == [False] * 4 + [True] + [False] * 3
    assert "over 4 posts a minute" in told[4]
    assert not tables.say("bram", "!roll d6").refused
    assert len(kept(tables)) == 5


def test_with_recording_off_talk_writes_nothing():
    with closing(in_memory()) as database:
        tables = Tables(database).lodge()
        before = database.value("SELECT total_changes()")
        tables.say("ida", "I run for the door.")
        assert database.value("SELECT total_changes()") == before


def test_words_stay_text_in_the_chronicle(tables):
    text = "<b>Hi</b> [a](b) *c*\n# One\n- two\n\n1. three\n===\n> four"
    tables.say("ida", text)
    story = tables.say("ida", "!export").text.partition("**Ida:**")[2]
    shown = text.replace("<", "&lt;").replace(">", "&gt;").replace("\n\n", "</p>\0<p>")
    shown = shown.replace("\n", "<br />\n").replace("\0", "\n")
    assert MarkdownIt().render(story) == f"<p>{shown}</p>\n"


def test_the_story_survives_export_and_import(tables, tmp_path):
    tables.say("gm", "!scene start The cellar")
    tables.say(
        "ida",
        "waves the *lantern*",
        action=True,
        id="$1",
        spans=(Span("waves the "), Span("lantern", "bold")),
    )
    tables.say("bram", "!story me off")
    tables.say("gm", "!scene end They left.")
    export_campaign(Config(tmp_path / "data"), "", "json", False, file := tmp_path / "lodge.json")
    import_campaign(new := Config(tmp_path / "new"), file)
    with new.open_database(writer=True) as database:
        moved = Tables(database)
        moved.say("bram", "Still not kept.")
        assert posts(moved) == posts(tables)
        assert "Ida waves the lantern" in moved.say("bram", "!find lantern").text
        assert "They left." in moved.say("bram", "!recap").text
        moved.say("ida", "", retracts="$1")
        assert kept(moved) == []


def test_a_posted_picture_is_kept_until_its_post_is_erased(tables):
    for seed, (who, text) in enumerate(
        [("ida", ""), ("gm", "The map."), ("ida", "((my cat))"), ("lurker", ""), ("bram", "Look.")]
    ):
        tables.say(who, text, file=File("a.png", png(seed)), id=f"${seed}")
    tables.say("bram", "Look here.", id="$5", edits="$4")
    assert kept(tables) == ["[picture]", "The map.[picture]", "Look here.[picture]"]
    tables.say("gm", "!pictures")
    assert len(tables.store.pictures.rows(1)) == 3
    tables.say("gm", "", retracts="$1")
    tables.say("ida", "!story me off")
    assert [row.key for row in tables.store.pictures.rows(1)] == [key_of(png(4))]
    assert "not keep that picture" in tables.say("bram", "Hm.", file=File("a.svg", b"<svg/>")).text
    assert kept(tables)[-1] == "Hm."


def test_showing_a_secret_keeps_the_post_around_it(tables):
    tables.say("gm", "Not this.\n!handout new letter Come alone.")
    tables.say("gm", "A letter falls.\n!handout show letter\nIt is wet.")
    tables.say("gm", "Nor this.\n!handout show letter Ida")
    assert kept(tables) == ["A letter falls.", "It is wet."]


@pytest.mark.parametrize(
    ("command", "is_told"),
    [("!chekc", True), ("!check nothing", True), ("!whisper Nobody Hush", False), ("!x", False)],
)
def test_a_writer_hears_of_prose_that_a_failed_command_cost(tables, command, is_told):
    answers = tables.say("ida", f"{command}\nI run to the stern.")
    assert ("Post them again" in answers.to("#lodge")) == is_told
    assert kept(tables) == []
    assert "Post them again" not in tables.say("ida", f"I run.\n{command}\n((oops))").text
