"""Pictures: what is taken for one, who gets it, and how long it is kept."""

import json

import pytest

from nightref._base.errors import SetupError
from nightref._base.spans import pictures_in
from nightref._engine.uploads import upload_for
from nightref._features.archive import copying as archive
from nightref._features.archive.format import checksum, read_export
from nightref._files.pictures import MAX_PICTURE_BYTES, key_of
from nightref._game.entries import Edition
from nightref._game.view import View
from nightref.adapter import Account, File, Message, Upload
from tests.support.pictures import OTHERS, png
from tests.support.tables import Tables

MAP = File("the killer.png", png(), "image/png")
NEARLY_5_MB = MAX_PICTURE_BYTES - 200


@pytest.fixture
def tables():
    return Tables().lodge()


def kept(tables):
    with tables.store.database.transaction():
        tables.campaign().pictures.prune()
    return {row.key for row in tables.store.pictures.rows(1)}


@pytest.mark.parametrize("name", ["red.png", *OTHERS])
def test_a_picture_is_told_by_its_content_and_loses_its_name(tables, name):
    content = OTHERS.get(name, png())
    tables.whisper("gm", "handout new map", file=File("the killer.txt", content, "text/plain"))
    (letter,) = tables.whisper("gm", "handout show map").letters[1:]
    file, ending = letter.parcel.file, name.partition(".")[2]
    assert (file.content, file.dimensions) == (content, (3, 2))
    assert file.media_type == "image/" + ending.replace("jpg", "jpeg")
    assert file.name.endswith(ending)
    assert "killer" not in file.name


@pytest.mark.parametrize(
    ("file", "reason"),
    [
        (File("a.png", b"<html><script>"), "not a PNG, JPEG"),
        (File("a", b'<svg width="3" height="2"/>', "image/svg+xml"), "not a PNG, JPEG"),
        (File("a.png", b""), "not a PNG, JPEG"),
        (File("a.png", png()[:18]), "damaged"),
        (File("a.png", png(claims=(0, 2))), "damaged"),
        (File("a.jpg", b"\xff\xd8" + b"\xff\xfe\0\2" * 1_000_000), "damaged"),
        (File("a.png", png(claims=(20_000, 20_000))), "50 million"),
        (File("a.png", png(size=MAX_PICTURE_BYTES)), "limit of 5 MB"),
        (File("a.png", b"", fetched=False), "could not fetch a.png"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_picture_is_refused(tables, file, reason):
    for text in ("handout new map Look", "whisper Ida Look", "char portrait Ida"):
        answers = tables.whisper("gm", text, file=file)
        assert (answers.refused, answers.places) == (True, ["gm"])
        assert reason in answers.text
    assert tables.store.pictures.rows(1) == []


def test_a_whisper_carries_a_picture_and_says_that_it_carries_nothing_else(tables):
    answers = tables.whisper("gm", "whisper Ida+Bram", file=MAP)
    assert answers.pictures == {"ida": png(), "bram": png()}
    answers = tables.whisper("gm", "whisper Ida Read this", file=File("a.pdf", b"%PDF"))
    assert "Read this" in answers.to("ida")
    assert "no file but a picture" in answers.to("gm")


@pytest.mark.parametrize(("first", "got"), [("Ida", {"ida": png()}), ("Nobody", {})])
def test_a_picture_goes_with_only_the_first_whisper_of_a_post(tables, first, got):
    answers = tables.whisper("gm", f"!whisper {first} Look\n!whisper Bram Wait", file=MAP)
    assert answers.pictures == got
    assert "Wait" in answers.to("bram")


def test_a_picture_waits_while_its_sender_says_which_campaign(tables):
    tables.say("gm", "!campaign new Woods horrors", "#woods")
    assert "Which campaign" in tables.whisper("gm", "whisper Ida Look", file=MAP).text
    assert tables.whisper("gm", "Lodge").pictures == {"ida": png()}


def test_the_log_holds_a_picture_for_its_readers_alone(tables):
    tables.whisper("gm", "whisper Ida Look", file=MAP)
    for edition, keys in ((Edition(), []), (Edition(gm=True), [key_of(png())])):
        view = View(tables.campaign(), edition, tables.stage.now)
        lines = view.lines(view.journal.oldest_first(1))
        assert [key for line in lines for key in pictures_in(line.spans)] == keys
    assert "Look [picture]" in tables.whisper("ida", "log").text


def test_portraits(tables):
    assert "needs a picture" in tables.say("ida", "!char portrait").text
    assert "not yours" in tables.say("ida", "!char portrait Bram", file=MAP).text
    tables.say("ida", "!char portrait", file=MAP)
    assert tables.say("bram", "!sheet Ida").pictures == {"#lodge": png()}
    tables.say("ida", "!char portrait remove")
    assert tables.say("bram", "!sheet Ida").pictures == {}
    tables.say("gm", "!undo")
    assert tables.say("bram", "!sheet Ida").pictures == {"#lodge": png()}


@pytest.mark.parametrize("meeting", ["!monster enter Owlman", "!reveal Owlman portrait"])
def test_a_foes_portrait_is_secret_until_the_table_meets_it(tables, meeting):
    tables.whisper("gm", "monster new Owlman")
    tables.say("gm", "!reveal Owlman name")
    before = tables.say("ida", "!sheet Owlman").text
    assert tables.say("gm", "!char portrait Owlman", file=MAP).places == ["gm"]
    assert tables.say("ida", "!sheet Owlman").text == before
    assert tables.say("gm", "!sheet Owlman").pictures == {"gm": png()}
    assert tables.say("gm", meeting).pictures == {"#lodge": png()}
    assert tables.say("ida", "!sheet Owlman").pictures == {"#lodge": png()}
    tables.say("gm", "!undo")
    assert tables.say("ida", "!sheet Owlman").text == before


def test_a_network_without_files_is_told_that_there_is_a_picture(tables):
    tables.stage.networks[tables.irc].takes_files = False
    tables.whisper("gm", "handout new map The cellar", file=MAP)
    said = tables.say("gm", "!handout show map").to("#lodge")
    assert "The cellar" in said
    assert "cannot carry, and the page is off" in said


def test_a_full_campaign_refuses_only_those_who_filled_it_and_room_can_be_made(tables):
    def whisper(seed):
        return tables.whisper("gm", "whisper Ida", file=File("a.png", png(seed, size=NEARLY_5_MB)))

    assert [whisper(seed).refused for seed in (0, 1, 2, 3, 4, 5, 5, 6)] == [False] * 7 + [True]
    assert not tables.say("ida", "!char portrait", file=File("a.png", png(size=2000))).refused
    assert "6 of 300, and 30.0 of 30 MB" in tables.whisper("gm", "pictures").text
    assert tables.whisper("gm", "pictures clear").refused
    assert "deleted: 6" in tables.whisper("gm", "pictures clear confirm").text
    assert not whisper(6).refused
    assert tables.say("ida", "!sheet").pictures


def test_a_picture_is_kept_while_undo_can_bring_it_back(tables):
    tables.whisper("gm", "handout new map", file=MAP)
    tables.whisper("gm", "undo")
    assert kept(tables) == {key_of(png())}
    tables.say("gm", "!scene start Dusk")
    assert kept(tables) == set()


def test_pictures_go_with_a_forgotten_person_and_a_deleted_campaign(tables):
    tables.say("ida", "!char portrait", file=File("me.png", png(1)))
    tables.whisper("gm", "whisper Ida Look", file=File("a.png", png(2)))
    tables.whisper("gm", "handout new map", file=MAP)
    tables.say("ida", "!forget me")
    assert [row.key for row in tables.store.pictures.rows(1)] == [key_of(png())]
    assert "picture" not in tables.say("bram", "!sheet Ida").text
    tables.say("gm", "!campaign delete Lodge confirm")
    assert tables.store.pictures.rows(1) == []


def imported(text):
    tables = Tables()
    with tables.store.database.transaction():
        saved = read_export(text, "The file")
        archive.restore(tables.store, tables.stage.services.catalog, saved, "The file", 0)
    return tables


def test_an_export_holds_pictures_and_an_import_checks_them(tables):
    tables.whisper("gm", "handout new map", file=MAP)
    text = tables.whisper("gm", "export json").letters[0].parcel.file.content.decode()
    assert imported(text).say("gm", "!handout show map").pictures == {"#lodge": png()}
    envelope = json.loads(text)
    envelope["campaign"]["pictures"][0][1] = "PGh0bWw+"
    envelope["checksum"] = checksum(envelope["campaign"])
    with pytest.raises(SetupError, match="picture 1 is not a PNG"):
        imported(json.dumps(envelope))


@pytest.mark.parametrize(
    ("room", "text", "upload"),
    [
        ("#lodge", "Here it is\n!whisper Ida look", Upload(MAX_PICTURE_BYTES, picture=True)),
        (None, "handout new map", Upload(MAX_PICTURE_BYTES, picture=True)),
        ("#lodge", "!rules load", Upload(256 * 1024)),
        ("#lodge", "whisper it, but rules load slowly", None),
        ("#lodge", "> !rules load", None),
        ("#lodge", "!handout show map", None),
        ("#lodge", "!rules xyzzy", None),
    ],
)
def test_the_core_says_which_upload_to_fetch(tables, room, text, upload):
    message = Message(Account("gm", "gm"), room, text)
    assert upload_for(tables.stage.services, tables.irc, message) == upload


def test_a_picture_goes_with_a_whisper_to_a_player_called_gm(tables):
    tables.say("gm", "!gm add bram")
    answers = tables.whisper("bram", "whisper gm Look", file=File("a.png", png(), "image/png"))
    assert list(answers.pictures) == ["gm"]
