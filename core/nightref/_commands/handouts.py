"""The commands for handouts. A room hears only of those that the whole table has been shown."""

import re

from nightref._base.errors import Refusal
from nightref._commands.context import CommandContext
from nightref._commands.registry import core
from nightref._commands.whispers import find_listeners
from nightref._features.handouts import (
    Handout,
    add_handout,
    all_handouts,
    handouts_of,
    parts_of,
    remove_handout,
    show_handout,
)
from nightref._game.game import Game
from nightref._game.speech import Bold, Code, joined
from nightref._game.uploads import takes_picture
from nightref._parsing.names import is_whole, name_length, named, pick_name
from nightref._parsing.reader import Reader
from nightref._parsing.signature import LongText, Text
from nightref._parsing.words import fold, shorten

_EXAMPLE = "!handout new letter Meet me at the mill."
_NONE_MADE = f"There is no handout yet. Example: {_EXAMPLE}"
_ARTICLES = ("a", "an", "the")
_EVERYONE = re.compile(r"(?:to )?(?:all|everyone|everybody|(?:the )?table)\.?|", re.IGNORECASE)

core.alias("handouts", "handout list")


@core.command
def handout(c: CommandContext, name: Text = "") -> None:
    """Read a handout again. One that only you were shown is whispered. Example: !handout letter"""
    if not name:
        handout_list(c)
        return
    g = c.game
    public, own = handouts_of(g, None), _senders(g)
    # So that a GM's slip is refused in private, where the secret names may be listed.
    g.typed.secret = c.sender.is_gm
    found = named(name, own)
    # What a room hears must not depend on what only the asker was shown.
    choices = own if c.sender.private or c.sender.is_gm or len(found) == 1 else public
    if not choices:
        raise Refusal(_NONE_MADE if c.sender.is_gm else "No handout has been shown yet.")
    name = pick_name(name, choices, "handout")
    (g.voice.reply if name in public else g.voice.confide)(*parts_of(name, own[name]))


@core.command
def handout_list(c: CommandContext) -> None:
    """List the handouts that you have been shown. A GM is whispered all, and who has seen each."""
    g = c.game
    public, own = handouts_of(g, None), _senders(g)
    if not (c.sender.private and own):
        _list(g, [Bold(name) for name in public], privately=False)
    if c.sender.is_gm and own:
        g.voice.confide("Handouts:", joined([_standing(g, *each) for each in own.items()]), ".")
    elif own and (c.sender.private or own != public):
        _list(g, [Bold(name) for name in own], privately=True)


@core.command(gm=True, secret=True, topic="prepare")
@takes_picture
def handout_new(c: CommandContext, name_and_text: LongText) -> None:
    """Prepare a secret text, a picture or both. A name of several words goes in quotes.

    Example: !handout new letter Meet me at the mill.
    """
    reader = Reader(name_and_text)
    word = reader.take()
    name = word.text if word.quoted else word.text.rstrip(":")
    # A letter of the alphabet is a name, unless a sentence goes on from it.
    is_a_letter = len(name) == 1 and not reader.rest[:1].islower()
    if word.key is not None or (fold(name) in _ARTICLES and not (word.quoted or is_a_letter)):
        raise Refusal(
            f'"{shorten(word.written)}" may be only the start of its name. Give one word, or'
            ' several in quotes. Example: !handout new "The letter" Meet me at the mill.'
        )
    g, text, picture = c.game, reader.take_rest(), c.take_picture()
    if not (text or picture):
        raise Refusal(f"Missing: the text, or a picture. Example: {_EXAMPLE}")
    add_handout(g, name, text, picture)
    held = [text and f'"{shorten(" ".join(text.split()), 60)}"', picture and "a picture"]
    g.voice.confide("A new handout,", Bold(name), ":", " and ".join(filter(None, held)) + ".")
    g.voice.confide("It is secret until you", Code(f"!handout show {name}"))


@core.command(gm=True)
def handout_show(c: CommandContext, name_and_who: Text) -> None:
    """Show a handout to the table, or whisper it to those that you name after it.

    Example: !handout show letter
    """
    g = c.game
    g.typed.secret = True
    name, who = _split(name_and_who, list(all_handouts(g)))
    if _EVERYONE.fullmatch(g.address_of(who)):
        show_handout(g, name)
        return
    g.typed.keep_secret()
    players = find_listeners(c, who)
    show_handout(g, name, players)
    if players != [c.sender.player]:
        g.voice.confide(Bold(name), "is shown to", joined(players), ".")


@core.command(gm=True, topic="prepare")
def handout_remove(c: CommandContext, name: Text) -> None:
    """Delete a handout, without telling the table. Example: !handout remove letter"""
    g = c.game
    g.typed.secret = True
    name = pick_name(name, all_handouts(g), "handout")
    if picture := remove_handout(g, name).picture:
        c.store.pictures.revoke(c.campaign.id, [picture])
    g.voice.confide("The handout", Bold(name), "is removed.")


def _senders(g: Game) -> dict[str, Handout]:
    return all_handouts(g) if g.sender.is_gm else handouts_of(g, g.sender.player)


def _list(g: Game, names: list[Bold], *, privately: bool) -> None:
    say = g.voice.confide if privately else g.voice.reply
    if names:
        say("Handouts:", joined(names), ". To read one:", Code(f"!handout {names[0]}"))
    else:
        hint = ["A GM prepares one with", Code(_EXAMPLE)] if g.sender.is_gm else None
        say("No handout has been shown yet.", hint)


def _standing(g: Game, name: str, handout: Handout) -> list[object]:
    readers = ["the table"] if handout.shown else [g.roster[n] for n in handout.shown_to]
    return [Bold(name), "(", ["shown to", joined(readers)] if readers else "secret", ")"]


def _split(typed: str, names: list[str]) -> tuple[str, str]:
    """A handout's name, and what follows it."""
    if not names:
        raise Refusal(_NONE_MADE)
    reader, quoted = Reader(typed), Reader(typed).peek().quoted
    first = reader.take(lambda words: name_length(words, names)).text
    name, words = pick_name(first, names, "handout"), first.split()
    # With both `map` and `map Ida`, the wrong reading would show a secret to everyone.
    for length in () if quoted else range(1, len(words)):
        if other := next((n for n in names if is_whole(" ".join(words[:length]), n)), None):
            raise Refusal(f'That could be "{other}" or "{name}". Put the name in quotes.')
    return name, reader.rest
