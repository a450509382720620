"""One campaign in several rooms, and one person on several accounts."""

import pytest

from tests.support.tables import Tables

HALL = "!hall"


@pytest.fixture
def tables():
    return Tables().lodge()


@pytest.fixture
def linked(tables):
    assert not tables.say("@cleo", f"!link {tables.say('gm', '!link').code}", HALL).refused
    return tables


def test_a_link_needs_a_gm_and_a_code_that_is_whispered_and_works_once(tables):
    assert tables.say("ida", "!link").refused
    offer = tables.say("gm", "!link")
    assert offer.places == ["gm"]
    assert tables.say("@cleo", "!link AAAA-AAAA-AAAA", HALL).refused
    assert tables.say("@cleo", f"!link {offer.code.lower()}", HALL).places == [HALL, "#lodge"]
    assert tables.say("@cleo", f"!link {offer.code}", "!other").refused
    assert offer.code not in tables.whisper("gm", "export json").text


def test_a_code_expires(tables):
    code = tables.say("gm", "!link").code
    tables.wait(15 * 60)
    assert "expired" in tables.say("@cleo", f"!link {code}", HALL).text


def test_a_link_does_not_replace_a_running_game(tables):
    tables.say("@cleo", "!campaign new Woods horrors", HALL)
    assert tables.say("@cleo", f"!link {tables.say('gm', '!link').code}", HALL).refused


def test_the_game_reaches_every_room_and_a_refusal_only_its_own(linked):
    linked.say("@cleo", "!char new Cleo", HALL)
    answers = linked.say("@cleo", "!risk assault vs Ida", HALL, dice=(9, 8))
    assert answers.to(HALL) == answers.to("#lodge")
    assert "Ida SP 5→4" in answers.to("#lodge")
    assert linked.say("@cleo", "!check wits", HALL).places == [HALL]
    linked.say("gm", "!remind in 1m tea")
    assert linked.wait(60).places == [HALL, "#lodge"]


def test_an_unlinked_room_hears_no_more(linked):
    assert linked.say("@cleo", "!unlink", HALL).refused
    assert linked.say("@cleo", "!unlink", HALL, moderator=True).places == [HALL, "#lodge"]
    assert linked.say("gm", "!status").places == ["#lodge"]
    assert linked.say("@cleo", "!campaign resume Lodge", HALL, moderator=True).refused
    assert linked.say("gm", "!unlink").refused


def test_talk_is_relayed_with_names_but_commands_and_secrets_are_not(linked):
    assert linked.say("ida", "hello").places == []
    linked.say("gm", "!relay on")
    assert linked.say("ida", "hello").to(HALL) == "<ida> hello"
    assert linked.say("ida", "shivers", action=True).to(HALL) == "* ida shivers"
    for secret in ("!monster new Owlman", "!monstr new Owlman", "> !monster new Owlman"):
        assert "Owlman" not in linked.say("gm", f"wait\n{secret}").to(HALL)
    assert "Owlman" not in linked.say("gm", "monster new Owlman2", addressed=True).to(HALL)
    assert "hello" not in linked.whisper("gm", "export json").text


def test_relayed_talk_does_not_loop_through_a_bridge(linked):
    linked.say("gm", "!relay on")
    copy = linked.say("ida", "I hope [[1d6]]", dice=[1]).to(HALL).split("\n")[0]
    assert linked.say("bridge", f"<nightref> {copy}").places == []


def test_a_bridged_command_counts_once(linked):
    assert "= 3" in linked.say("@cleo", "!roll d6", HALL, dice=[3]).text
    assert linked.say("bridge/cleo", "!roll d6", name="Cleo [m]", relayed=True).places == []
    assert "= 4" in linked.say("bridge/dan", "!roll d6", name="dan", relayed=True, dice=[4]).text
    assert "= 5" in linked.say("ida", "!roll d6", dice=[5]).text


def test_an_encrypted_room_is_told_before_its_game_leaves_it(tables):
    code = tables.say("gm", "!link").code
    assert "unencrypted" in tables.say("@cleo", f"!link {code}", HALL, encrypted=True).to(HALL)
    assert "unencrypted" in tables.say("gm", "!relay on").to(HALL)


def test_a_linked_room_that_turns_encrypted_is_told(linked):
    assert "linked to one that is not" in linked.say("@cleo", "hi", HALL, encrypted=True).to(HALL)
    assert linked.say("@cleo", "hi", HALL, encrypted=True).places == []


def test_two_accounts_become_one_person_whose_whispers_follow_them(linked):
    linked.say("@ida", "!char new Ivy", HALL)
    linked.whisper("ida", f"iam {linked.whisper('@ida', 'iam').code}")
    assert not linked.say("@ida", "!char play Ida", HALL).refused
    assert linked.whisper("gm", "whisper Ida boo").places == ["@ida", "gm"]
    assert linked.say("ida", "!sheet").text.startswith("Ida")
    assert linked.whisper("gm", "whisper Ivy boo").places == ["gm", "ida"]
    assert linked.say("gm", "!call Ida escape").notified == ["@ida", "ida"]


def test_a_gm_keeps_the_seat_on_both_accounts(linked):
    linked.say("@gm", "!roll d6", HALL)
    linked.whisper("gm", f"iam {linked.whisper('@gm', 'iam').code}")
    assert not linked.say("@gm", "!award Ida habit", HALL).refused
    assert not linked.say("gm", "!undo").refused
    assert linked.say("gm", "!gm").to("#lodge") == "GM: gm."


def test_a_code_that_a_room_has_seen_is_void(tables):
    code = tables.say("ida", "!iam").code
    assert "void" in tables.say("@ida", f"!iam {code}", HALL).text
    assert tables.whisper("thief", f"iam {code}").refused


def test_a_recovery_code_lasts_and_works_once(tables):
    offer = tables.say("ida", "!recovery")
    assert offer.places == ["ida"]
    tables.wait(300 * 86_400)
    assert not tables.whisper("ida-on-a-phone", f"iam {offer.code}").refused
    assert tables.say("ida-on-a-phone", "!sheet").text.startswith("Ida")
    assert tables.whisper("thief", f"iam {offer.code}").refused


def test_the_rest_of_a_post_that_held_a_secret_is_not_relayed(linked):
    linked.say("gm", "!relay on")
    for secret in ("!whisper Ida the butler", "!wisper Ida the butler", "!monster new Moth"):
        assert linked.say("gm", f"Listen.\n{secret}\ndid it").to(HALL) == "<gm> Listen."
    heard = linked.say("ida", "I run.\n!roll d6\nAnd hide.", dice=[2]).to(HALL)
    assert heard == "<ida> I run.\nida: 1d6 [2] = 2\n<ida> And hide."
