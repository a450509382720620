"""A mention means the person whom it links to, whoever else has the name that it shows."""

import pytest

from nightref.adapter import Span
from tests.support.tables import Tables


@pytest.fixture
def tables():
    tables = Tables()
    tables.say("@gwen", "!campaign new Lodge dead-of-night", "!lodge")
    for who, character in (("@ida", "Nora"), ("@bram", "Ida"), ("@cy", '"Ida Smith"')):
        tables.say(who, f"!char new {character}", "!lodge")
    return tables


def mention(tables, *parts, who="@gwen", room="!lodge", **more):
    """A pair is a name and the account that it links to."""
    spans = [Span(p) if isinstance(p, str) else Span(p[0], "mention", p[1]) for p in parts]
    text = "".join(span.text for span in spans)
    return tables.say(who, text, room, spans=tuple(spans), **more)


def readers(answers, secret):
    return [who for who in ("@ida", "@bram", "@cy", "!lodge") if secret in answers.to(who)]


@pytest.mark.parametrize(
    ("parts", "reader"),
    [
        (["!whisper ", ("Ida", "@ida"), " Run."], "@ida"),
        (["!whisper ", ("Ida", "@ida"), " Smith is near. Run."], "@ida"),
        (["Ida is alone.\n!whisper ", ("Ida", "@ida"), " Run."], "@ida"),
        (["!whisper Ida Run. Fear ", ("Ida", "@ida")], "@bram"),
        (["!handout new note Run.\n!handout show note ", ("Everyone", "@ida")], "@ida"),
    ],
)
def test_a_secret_goes_to_the_person_who_is_linked(tables, parts, reader):
    assert readers(mention(tables, *parts), "Run.") == [reader]


def test_two_people_of_one_name_are_refused(tables):
    answers = mention(tables, "!whisper ", ("Sam", "@ida"), " + ", ("Sam", "@cy"), " Run.")
    assert "several people" in answers.text
    assert readers(answers, "Run.") == []


def test_a_mention_outlasts_the_question_of_which_campaign(tables):
    tables.say("@gwen", "!campaign new Mill dead-of-night", "!mill")
    assert "Which" in mention(tables, "!whisper ", ("Ida", "@ida"), " Run.", room=None).text
    assert readers(tables.say("@gwen", "Lodge", None), "Run.") == ["@ida"]


def test_a_seat_is_given_and_taken_by_the_link(tables):
    assert "ida is now a GM" in mention(tables, "!gm add ", ("Cy B", "@ida")).text
    assert "ida is no longer" in mention(tables, "!gm remove ", ("Gwen", "@ida")).text
