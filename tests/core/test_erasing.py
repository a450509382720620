"""What is deleted or anonymous is in no file of the store."""

import pytest

from nightref._store.sqlite import open_to_write
from nightref.adapter import File
from tests.core.test_archive import assert_exports_come_back_the_same, exported
from tests.support.exports import import_into
from tests.support.pictures import png
from tests.support.tables import Tables


@pytest.fixture
def tables(tmp_path):
    with open_to_write(tmp_path) as database:
        yield Tables(database).lodge()


def on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir() if path.is_file())


def test_a_forgotten_person_leaves_only_their_part_in_the_story(tables, tmp_path):
    for text in ("!char new Ivy", "!roll d6", "!note nightjar", "!macro petrel 1d6", "!away 1d"):
        assert not tables.say("zoltan", text).refused
    tables.say("zoltan", "!remind in 1h curlew")
    tables.say("gm", "!whisper zoltan bittern")
    tables.store.rooms.remember(tables.irc, "chat:zoltan", "!dm", "zoltan")
    words = (b"zoltan", b"nightjar", b"petrel", b"curlew", b"bittern")
    assert all(word in on_disk(tmp_path) for word in words)

    assert "forgotten" in tables.whisper("zoltan", "forget me").text
    assert [word for word in words if word in on_disk(tmp_path)] == []
    assert "someone: 1d6" in tables.say("ida", "!log").text
    assert "Ivy 5 SP" in tables.say("ida", "!status").text
    assert tables.say("gm", "!whisper Ivy boo").refused
    assert not tables.say("gm", "!char give Ivy bram").refused


def test_only_a_moderator_takes_up_a_campaign_whose_gm_is_forgotten(tables):
    assert "only GM of Lodge" in tables.say("gm", "!forget").to("gm")
    assert "only GM" not in tables.say("ida", "!forget").text
    assert "only GM of Lodge" in tables.say("gm", "!forget me").to("gm")
    assert tables.say("ida", "!gm take").refused
    assert not tables.say("ida", "!gm take", moderator=True).refused


def test_a_deleted_campaign_is_gone(tables, tmp_path):
    tables.say("ida", "!spend clue nightjar")
    tables.say("ida", "!remind in 1m curlew")
    assert tables.say("gm", "!campaign delete Lodge confirm").places == ["#lodge"]
    assert b"nightjar" not in on_disk(tmp_path)
    assert tables.wait(60).places == []


def test_an_x_card_and_talk_leave_no_trace_of_who_or_what(tables, tmp_path, caplog):
    tables.say("lurker", "a nightjar calls")
    assert "X-card" in tables.whisper("lurker", "x curlew").to("#lodge")
    assert b"nightjar" not in on_disk(tmp_path)
    assert b"curlew" not in on_disk(tmp_path)
    assert "lurker" not in tables.whisper("gm", "export json").text
    assert next(tables.store.journal.newest_first(1)).player is None
    assert "lurker" not in caplog.text


@pytest.mark.thorough
def test_a_forgotten_gm_takes_their_whispers_and_pictures_and_no_other_gms(tables, tmp_path):
    tables.say("gm", "!gm add bram")
    sent = [("gm", "whisper Ida nightjar"), ("gm", "handout new map North")]
    sent += [("gm", "char portrait Ida"), ("bram", "handout new key South")]
    for seed, (who, text) in enumerate(sent):
        assert not tables.whisper(who, text, file=File("a.png", png(seed), "image/png")).refused
    tables.whisper("gm", "note curlew")
    tables.whisper("gm", "remind in 10-20m petrel")
    tables.whisper("bram", "whisper Ida bittern")

    import_into(moved := Tables(), exported(tables))
    moved.whisper("gm", "forget me")
    assert len(moved.campaign().pictures.rows()) == 1

    tables.whisper("gm", "forget me")
    assert [w for w in (b"nightjar", b"curlew", b"petrel") if w in on_disk(tmp_path)] == []
    assert len(tables.campaign().pictures.rows()) == 1
    assert tables.whisper("bram", "handout key").pictures
    assert "North" in tables.whisper("bram", "handout map").text
    assert "bittern" in tables.whisper("ida", "log").text
    assert_exports_come_back_the_same(tables)


@pytest.mark.parametrize("room", ["#lodge", None])
def test_posts_can_be_erased_from_a_campaign_that_has_ended(tables, tmp_path, room):
    tables.say("gm", "!story on")
    tables.say("ida", "A nightjar calls.")
    tables.say("gm", "!campaign end")
    assert "no posts of yours" in tables.say("lurker", "!story me off", room).text
    assert "erased 1" in tables.say("ida", "!story me off", room).text
    assert b"nightjar" not in on_disk(tmp_path)
    tables.say("gm", "!campaign resume Lodge")
    assert "without your posts" in tables.say("ida", "!story").text


def test_of_several_campaigns_only_the_one_that_is_meant_loses_its_posts(tables, tmp_path):
    tables.say("gm", "!story on")
    tables.say("ida", "A nightjar calls.")
    for who, text in (("gm", "!campaign new Woods horrors"), ("gm", "!story on")):
        tables.say(who, text)
    for text in ("!char new Ivy", "A curlew calls."):
        tables.say("ida", text)
    assert "!story me off Lodge" in tables.say("ida", "!story me off").text
    assert b"curlew" not in on_disk(tmp_path)
    tables.say("gm", "!campaign end")
    assert "1. Lodge in #lodge, 2. Woods" in tables.whisper("ida", "story me off").text
    assert "Lodge" not in tables.say("ida", "!story me off Lodge", "#elsewhere").text
    assert b"nightjar" in on_disk(tmp_path)
    assert "erased 1" in tables.whisper("ida", "story me off Lodge").text
    assert b"nightjar" not in on_disk(tmp_path)


@pytest.mark.parametrize("how", ["gmroll", "blind"])
@pytest.mark.parametrize("room", ["#lodge", None])
@pytest.mark.parametrize("ending", ["delete Lodge confirm", "end"])
def test_a_secret_rolls_label_reaches_no_other_campaign(tables, tmp_path, how, room, ending):
    tables.say("ida", f"!{how} d20 nightjar", room, dice=[1])
    assert "nightjar" in tables.say("ida", "!again", room, dice=[2]).to("gm")
    tables.say("gm", f"!campaign {ending}")
    assert (b"nightjar" in on_disk(tmp_path)) == (ending == "end")
    tables.say("gale", "!campaign new Woods horrors")
    answers = tables.say("ida", "!again", room)
    assert answers.refused
    assert "nightjar" not in answers.text
