"""Several listeners, talk, a plugin's configuration, and answers from `async` functions."""

import asyncio

import pytest

from nightref import Document, Fact, Model, Plugin, Refusal, Ruleset, Table, Text
from nightref._engine import answers
from nightref._rules import catalog
from nightref._rules.declarations import declarations_of
from nightref.testing import TranscriptError, play
from tests.support.tables import Tables


def listening(plugin, word):
    @plugin.hook
    def scene_start(t: Table):
        t.say(word)

    @plugin.hook
    def describe_sheet(t: Table, character):
        return [Fact(word, 1)]

    @plugin.hook
    def random_tables(t: Table):
        return {"omens": [word], word: ["x"]}

    return plugin


def test_every_listener_is_called_and_the_rulesets_first():
    rules = listening(listening(Ruleset("many"), "one"), "two")
    script = """
        gm: !campaign new A many
        gm: !scene start
        > one two three four
        ida: !char new Ida
        > one 1, two 1, three 1, four 1.
        ida: !table
        > omens, one, two, three, four.
        ida: !table omens
        > one
    """
    assert play(script, [listening(Plugin("a"), "three"), listening(Plugin("b"), "four"), rules])


@pytest.mark.parametrize("game", ["dead-of-night", "horrors", "moor"])
def test_a_plugins_random_table_rolls_in_any_game(game):
    plugin = Plugin("signs")

    @plugin.hook
    def random_tables(t: Table):
        return {"signs": ["A crow.", "{name} hears a bell."]}

    moor = Document('name = "moor"\n[tables]\nweather = ["Fog.", "Rain."]', "moor.toml")
    script = f"""
        gm: !campaign new A {game}
        ida: !table
        > Random tables: {"weather, " * (game == "moor")}signs.
        @dice 2
        ida: !table SIG
        > signs: 1d2 [2] = 2: Someone hears a bell.
        @dice 1
        gm (private): !table signs
        >gm: A crow.
        >! crow
        ida: !log
        >! crow
        ida: !table sings
        >? Did you mean signs?
    """
    assert play(script, [plugin, moor])


def test_a_plugin_that_is_both_installed_and_given_listens_once(monkeypatch, caplog):
    plugin = listening(Plugin("a"), "once")
    monkeypatch.setattr(catalog, "_installed_plugins", lambda: [declarations_of(plugin)])
    heard = play("gm: !campaign new A horrors\ngm: !scene start", [plugin])
    assert heard[-1].text.count("once") == 1


def test_the_second_plugin_of_one_name_is_left_out(caplog):
    plugins = [listening(Plugin("a"), "first"), listening(Plugin("a"), "second")]
    heard = play("gm: !campaign new A horrors\ngm: !scene start", plugins)
    assert "first" in heard[-1].text
    assert "second" not in heard[-1].text
    assert "The plugin a is left out: another has its name" in caplog.text


class Count(Model):
    posts: int = 0


def parrot(heard):
    plugin = Plugin("parrot", Count)

    @plugin.hook
    def talk(t: Table, text: str):
        heard.append(text)
        if text == "hello":
            t.reply("Hello,", t.player)
            return
        t.state.posts += 1
        if text == "no":
            raise Refusal("No.")
        if text == "bug":
            raise ZeroDivisionError
        if text == "squawk":
            t.say("Squawk.")

    @plugin.command
    def posts(t: Table):
        t.reply(f"{t.state.posts} posts.")

    return plugin


def test_talk_is_what_a_room_says_but_no_command_and_nothing_private():
    tables = Tables(plugins=[parrot(heard := [])])
    assert tables.say("ida", "hello").text == "Hello, ida"
    tables.lodge()
    tables.say("ida", "I run.\n!roll d6\nFast.")
    tables.say("gm", "!npc new Tom\nHe did it.")
    tables.whisper("ida", "psst")
    assert heard == ["hello", "I run.", "Fast."]


def test_a_listener_that_fails_keeps_nothing_and_stops_nothing():
    tables = Tables(plugins=[parrot([])]).lodge()
    assert tables.say("ida", "no").places == []
    assert tables.say("ida", "bug\n!posts", bugs=1).text == "0 posts."


def test_silent_listening_is_no_step_to_undo_and_spoils_no_redo():
    script = """
        gm: !campaign new A horrors
        gm: !clock new Alarm
        ida: oh dear
        >-
        gm: !undo
        > Undone: gm's !clock new Alarm
        ida: good
        gm: !redo
        > !clock new Alarm
        ida: !posts
        > 2 posts.
        ida: squawk
        > Squawk.
        gm: !undo
        > Undone: ida's post.
        ida: !posts
        > 2 posts.
    """
    assert play(script, [parrot([])])


class Config(Model):
    greeting: str = "Hail"


def test_a_transcript_gives_a_configuration_its_defaults():
    def greeter(**config):
        plugin = Plugin("greeter", **config)
        plugin.command(name="greet")(lambda t: t.reply(t.config.greeting))
        return plugin

    assert play("ida: !greet\n> Hail", [greeter(config=Config)])
    with pytest.raises(TranscriptError, match="greeter was declared with no config"):
        play("ida: !greet", [greeter()])


def slow():
    plugin = Plugin("slow")

    @plugin.command
    def ask(t: Table, what: Text):
        async def work():
            await asyncio.sleep(3600 if what == "ever" else 0)
            if what == "no":
                raise Refusal("The spirits decline.")
            if what == "late":
                raise TimeoutError
            return f"The answer is {what}."

        t.reply_later(work, secret=what == "mine")

    return plugin


ASKING = """
    ida: !ask yes
    > The answer is yes.
    ida: !ask mine
    >ida: The answer is mine.
    >! answer
    ida: !ask no
    >? The spirits decline.
"""


def test_a_transcript_waits_for_an_async_answer():
    assert play(ASKING, [slow()])


async def test_it_does_so_inside_an_event_loop_too():
    assert play(ASKING, [slow()])


def test_an_async_answer_has_a_limit(monkeypatch):
    monkeypatch.setattr(answers, "ASYNC_SECONDS", 0.01)
    assert play("ida: !ask ever\n>? longer than the limit", [slow()])


def test_a_timeout_of_the_plugins_own_is_not_blamed_on_that_limit():
    with pytest.raises(TranscriptError, match="A bug in a handler: TimeoutError"):
        play("ida: !ask late\n>? limit", [slow()])
