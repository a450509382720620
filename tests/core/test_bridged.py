"""Someone behind a bridge is never met with silence, and nothing private waits for them."""

import pytest

from tests.support.tables import Tables


@pytest.fixture
def tables():
    tables = Tables().lodge()
    tables.whisper("gm", "handout new letter Burn this.")
    return tables


def put_behind_a_bridge(tables, who):
    tables.stage.networks[tables.irc].can_whisper = lambda account: account != who


@pytest.mark.parametrize("command", ["!catchup", "!recovery", "!iam", "!gmroll 1d1+41"])
def test_a_private_answer_becomes_a_word_in_the_room(tables, command):
    put_behind_a_bridge(tables, "ida")
    answers = tables.say("ida", command)
    assert "ida" not in answers.places
    assert "cannot answer you in private" in answers.to("#lodge")
    assert "42" not in answers.to("#lodge")


@pytest.mark.parametrize("command", ["whisper Ida Burn this.", "handout show letter Ida"])
def test_a_whisper_is_refused(tables, command):
    put_behind_a_bridge(tables, "ida")
    answers = tables.whisper("gm", command)
    assert (answers.places, answers.refused) == (["gm"], True)
    assert "cannot whisper to ida" in answers.text


@pytest.mark.parametrize("command", ["!link", "!whisper Nobody Run."])
def test_a_gm_is_told_too(tables, command):
    put_behind_a_bridge(tables, "gm")
    answers = tables.say("gm", command)
    assert (answers.places, answers.refused) == (["#lodge"], True)


@pytest.mark.parametrize("who", ["ida", "gm"])
def test_an_x_card_is_never_refused(tables, who):
    put_behind_a_bridge(tables, who)
    assert "paused" in tables.say("ida", "!x").to("#lodge")
    assert "goes on" in tables.say("gm", "!resume").to("#lodge")
