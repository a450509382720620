"""Handouts: texts and pictures that are secret until a GM shows them."""

from collections.abc import Sequence

from nightref._base.errors import Refusal
from nightref._base.expectations import PlayerId
from nightref._base.model import Model
from nightref._game.game import Game
from nightref._game.players import Player
from nightref._game.plugin import Feature
from nightref._game.speech import Bold, Mention, Picture, Prose
from nightref._parsing.names import is_whole
from nightref._parsing.words import fold, is_quotable, quote, within

MAX_HANDOUTS = 200
MAX_NAME = 60
MAX_TEXT = 10_000
MAX_TEXT_IN_ALL = 300_000

_VERBS = ("new", "show", "list", "remove")


class Handout(Model):
    text: str = ""
    picture: str | None = None
    """Its key among the campaign's pictures."""
    shown: bool = False
    """To the whole table."""
    shown_to: list[PlayerId] = []


class State(Model):
    handouts: dict[str, Handout] = {}


feature = Feature("handouts")
STATE = feature.state(State)


def all_handouts(g: Game) -> dict[str, Handout]:
    """By name, in the alphabet's order. They are the GM's secret."""
    return dict(sorted(g.state.read(STATE).handouts.items(), key=lambda item: fold(item[0])))


def handouts_of(g: Game, player: Player | None) -> dict[str, Handout]:
    """Those that a player has been shown, or with None the whole table."""
    return {
        name: handout
        for name, handout in all_handouts(g).items()
        if handout.shown or player in [g.roster[number] for number in handout.shown_to]
    }


def add_handout(g: Game, name: str, text: str = "", picture: str | None = None) -> None:
    """Without a word. `picture` is a key from `Campaign.pictures.add`."""
    handouts = g.state.edit(STATE).handouts
    within(name, MAX_NAME, "A handout's name")
    if not fold(name) or fold(name).split()[0] in _VERBS or not is_quotable(name):
        raise Refusal(f"A handout called {quote(name)} would be misread. Choose another name.")
    if text or not picture:
        within(text, MAX_TEXT, "A handout")
    if taken := next((known for known in handouts if is_whole(name, known)), None):
        raise Refusal(f"That name is taken. To free it: !handout remove {taken}")
    length = len(text) + sum(len(handout.text) for handout in handouts.values())
    if len(handouts) >= MAX_HANDOUTS or length > MAX_TEXT_IN_ALL:
        raise Refusal(
            f"A campaign keeps {MAX_HANDOUTS} handouts, of {MAX_TEXT_IN_ALL:,} characters in all."
            " See !handout remove"
        )
    handouts[name] = Handout(text=text, picture=picture)


def remove_handout(g: Game, name: str) -> Handout:
    return g.state.edit(STATE).handouts.pop(name)


def show_handout(g: Game, name: str, players: Sequence[Player] = ()) -> None:
    """To some players, or with none to the table."""
    handout = g.state.edit(STATE).handouts[name]
    if not players:
        handout.shown = True
        g.voice.say("A handout:", *parts_of(name, handout))
    for player in players:
        if player not in [g.roster[number] for number in handout.shown_to]:
            handout.shown_to.append(player.id)
        opening = Mention(player), f", a handout for you in {g.dispatcher.title}:"
        g.voice.tell(player, [*opening, *parts_of(name, handout)])


def parts_of(name: str, handout: Handout) -> list[object]:
    """A handout, to say."""
    text, picture = handout.text, handout.picture
    return [Bold(name), text and Prose(text), picture and Picture(picture)]


@feature.hook
def lists(g: Game) -> dict[str, list[str]]:
    return {"Handouts": list(handouts_of(g, None))}
