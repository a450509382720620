"""What a sentence stresses reaches an adapter in one piece."""

from nightref._base.sentences import Sentence
from nightref._base.spans import Span
from nightref._game.speech import Code, to_spans


def test_a_stressed_phrase_with_values_is_one_span():
    heading = Sentence("**Scene {number}: {title}** Go.", number=2, title="The cellar.")
    assert to_spans([heading], "!") == [Span("Scene 2: The cellar.", "bold"), Span(" Go.")]


def test_a_command_in_a_stressed_phrase_keeps_its_style():
    spans = to_spans([Sentence("**Say {command} now**", command=Code("!next"))], "!")
    assert spans == [Span("Say ", "bold"), Span("!next", "code"), Span(" now", "bold")]
