"""A feature and a plugin whose authors mark nothing, and still give no secret away."""

import pytest

from nightref import Character, Model, Plugin, Refusal, Table, Text
from nightref._features.all import FEATURES
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._rules.catalog import Catalog
from nightref_dead_of_night._rules import SP
from tests.support.stories import kept
from tests.support.tables import Tables

LODGE, HALL = "#lodge", "!hall"


class Plots(Model):
    plots: list[str] = []


def add(plots, text):
    if text in plots:
        raise Refusal("You have that already, among: {all}", all=", ".join(plots))
    plots.append(text)


def careless_feature(**declared):
    feature = Feature("plots")
    state = feature.state(Plots, **declared)

    @feature.command(gm=True)
    def plot_quietly(g: Game, text: Text):
        add(g.state.edit(state).plots, text)
        g.voice.confide("Noted.")

    @feature.command(gm=True)
    def plot_silently(g: Game, text: Text):
        add(g.state.edit(state).plots, text)

    @feature.command(gm=True)
    def plot_aloud(g: Game, text: Text):
        add(g.state.edit(state).plots, text)
        g.voice.say("The plot thickens.")

    @feature.command
    def knock(g: Game, times: int):
        if times > 3:
            raise Refusal("That is too many.")
        g.voice.say("Someone knocks.")

    return feature


def careless_plugin():
    plugin = Plugin("plots", state=Plots)

    @plugin.command(gm=True)
    def plot_quietly(t: Table, text: Text):
        add(t.state.plots, text)
        t.confide("Noted.")

    @plugin.command(gm=True)
    def plot_silently(t: Table, text: Text):
        add(t.state.plots, text)

    @plugin.command(gm=True)
    def plot_aloud(t: Table, text: Text):
        add(t.state.plots, text)
        t.say("The plot thickens.")

    @plugin.command
    def knock(t: Table, times: int):
        if times > 3:
            raise Refusal("That is too many.")
        t.say("Someone knocks.")

    @plugin.command(gm=True)
    def drain(t: Table, who: Character | None = None):
        raise Refusal("It has only {points} left.", points=t.value(SP, who or t.present[0]))

    @plugin.command(gm=True)
    def study(t: Table):
        raise Refusal("Its sheet is {sheet}.", sheet=repr(t.present[0].sheet))

    @plugin.command(gm=True)
    def hurt(t: Table, who: Character, why: Text):
        t.change(SP, -1, who, cause=why)

    @plugin.hook
    def scene_start(t: Table):
        t.state.plots.append("a new scene")

    return plugin


class Linked(Tables):
    """Two rooms with a relay, a story that is recorded, and a plugin that listens to talk."""

    def __init__(self, *features, plugins=()):
        self.talk, ear = [], Plugin("ear")

        @ear.hook
        def talk(t: Table, text: str):
            self.talk.append(text)

        declared = [*FEATURES, *(feature.declared for feature in features)]
        super().__init__(catalog=Catalog(declared, extra=[ear, *plugins]))
        self.lodge()
        self.say("@cleo", f"!link {self.say('gm', '!link').code}", HALL)
        for command in ("!relay on", "!story on"):
            assert not self.say("gm", command).refused


@pytest.fixture
def with_plugin():
    return Linked(plugins=[careless_plugin()])


@pytest.fixture(params=["feature", "plugin"])
def tables(request):
    if request.param == "feature":
        return Linked(careless_feature())
    return request.getfixturevalue("with_plugin")


@pytest.mark.parametrize("how", ["quietly", "silently", "aloud"])
def test_a_line_that_goes_into_unmarked_state_is_never_repeated(tables, how):
    post = tables.say("gm", f"Listen.\n!plot {how} the butler\nhid the knife")
    assert not post.refused
    assert post.to(HALL).startswith("<gm> Listen.")
    story = kept(tables)
    undone, redone = tables.say("gm", "!undo"), tables.say("gm", "!redo")
    assert "Undone" in undone.to(LODGE)
    told = [answers.to(room) for answers in (post, undone, redone) for room in (LODGE, HALL)]
    looks = [tables.whisper("ida", command).text for command in ("log 50", "recap", "export")]
    for text in (*told, *looks, *story, *tables.talk):
        assert "butler" not in text
        assert "knife" not in text


def test_an_edit_does_not_bring_such_a_line_out(tables):
    tables.say("gm", "Listen.\n!plot aloud the butler\nhid the knife", id="1")
    edit = tables.say("gm", "Hark.\n!plot aloud the butler\nhid the knife well", id="2", edits="1")
    assert "Hark." in edit.to(HALL)
    assert "knife" not in " ".join([edit.to(HALL), *kept(tables), *tables.talk])


def test_a_gms_refusal_that_rests_on_unmarked_state_goes_in_private(tables):
    for plot in ("the butler", "the maid"):
        tables.whisper("gm", f"plot quietly {plot}")
    refused = tables.say("gm", "!plot aloud the maid\nhid the knife")
    assert refused.places == ["gm"]
    assert "the butler" in refused.text
    assert not any(kept(tables))


@pytest.mark.parametrize(
    ("who", "line"),
    [("gm", "!knock 4"), ("gm", "!plot aloud"), ("ida", "!plot aloud x"), ("gm", "!roll 2d")],
)
def test_an_ordinary_refusal_is_answered_in_the_room(tables, who, line):
    tables.whisper("gm", "plot quietly the butler")
    refused = tables.say(who, line)
    assert refused.refused
    assert refused.places == [LODGE]


def test_the_rest_of_an_ordinary_post_is_passed_on(tables):
    post = tables.say("gm", "Listen.\n!knock 2\nAnd again.")
    assert post.to(HALL) == "<gm> Listen.\nSomeone knocks.\n<gm> And again."
    assert kept(tables) == tables.talk == ["Listen.", "And again."]


def test_state_that_is_declared_open_keeps_nothing_back():
    tables = Linked(careless_feature(secret=False))
    assert "<gm> at dusk" in tables.say("gm", "!plot aloud a storm\nat dusk").to(HALL)
    assert tables.say("gm", "!plot aloud a storm").places == [LODGE]
    assert "!plot aloud a storm" in tables.say("gm", "!undo").to(LODGE)


def test_an_answer_that_the_table_did_not_hear_is_secret_even_in_open_state():
    tables = Linked(careless_feature(secret=False))
    assert tables.say("gm", "!plot quietly the butler\nhid the knife").places == ["gm"]
    assert "butler" not in tables.say("gm", "!undo").to(LODGE)
    assert not any(kept(tables))


def test_the_story_keeps_the_talk_around_a_bare_private_question(tables):
    assert "Then" not in tables.say("gm", "Hush.\n!npc list\nThen a scream.").to(HALL)
    assert kept(tables) == ["Hush.", "Then a scream."]


@pytest.mark.parametrize("line", ["!drain Owlman", "!drain", "!study"])
def test_a_refusal_that_rests_on_a_secret_sheet_goes_in_private(with_plugin, line):
    with_plugin.whisper("gm", "monster new Owlman")
    with_plugin.say("gm", "!monster enter Owlman")
    refused = with_plugin.say("gm", line)
    assert refused.refused
    assert refused.places == ["gm"]
    assert with_plugin.say("gm", "!drain Ida").places == [LODGE]


def test_a_cause_that_was_typed_in_private_stays_out_of_the_players_log(with_plugin):
    assert "poison" not in with_plugin.whisper("gm", "hurt Ida the poison").to(LODGE)
    assert "poison" in with_plugin.whisper("gm", "why Ida").text
    for command in ("log", "why Ida"):
        assert "poison" not in with_plugin.whisper("ida", command).text


def test_the_words_after_an_x_card_reach_every_room_but_not_the_story(with_plugin):
    assert "No spiders" in with_plugin.say("ida", "!x\nNo spiders, please.").to(HALL)
    assert not any(kept(with_plugin))


def test_a_listeners_state_does_not_make_a_line_secret(with_plugin):
    assert "<gm> It drips." in with_plugin.say("gm", "!scene start Cellar\nIt drips.").to(HALL)
    assert "!scene start Cellar" in with_plugin.say("gm", "!undo").to(LODGE)
