"""The spoilers in a command's free text."""

from nightref._game.game import Game
from nightref._parsing.emphasis import Written


def with_bars(g: Game, text: str) -> str:
    """The text with each spoiler `||between bars||`, however the sender's client marked it."""
    message = g.origin.message
    if any(span.style == "spoiler" for span in message.spans):
        spans = Written.of(message.text, message.spans).passage(text).spans()
        pieces = [(span.text.replace("||", "|"), span.style == "spoiler") for span in spans]
        text = "".join(f"||{words}||" if hidden else words for words, hidden in pieces) or text
    # Undo would quote the line bare.
    g.typed.names_people |= "||" in text
    return text
