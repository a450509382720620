"""Turn order, which lasts until the scene ends.

A game with the hook `initiative` rolls for its order once, or as `round_start` says. Any other has
an order at all times, which holds for a round once `!next` has begun it. The hook `turn_order`
arranges either.
"""

from collections.abc import Iterator
from typing import Self

from pydantic import model_validator

from nightref._base.actions import Action
from nightref._base.cards import Card, Listing
from nightref._base.errors import Refusal
from nightref._base.expectations import CharacterId, Moment
from nightref._base.model import Model
from nightref._base.sentences import Sentence
from nightref._game import hooks
from nightref._game.card_parts import at_the_desk, for_you
from nightref._game.cast import AnyCharacter
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.speech import Code, Mention, joined
from nightref._game.viewer import Viewer
from nightref._state.parts import Parts
from nightref._state.records import character_part


class Order(Model):
    order: list[tuple[CharacterId, int]] = []
    """Each character, with what they rolled."""
    turn: int = 0
    """The character whose turn it is."""
    since: Moment = 0
    """When that turn began."""
    round: int = 0
    excused: list[int] = []
    """The characters that a GM took out, so that a new round does not bring them back."""
    vacated: dict[CharacterId, list[CharacterId]] = {}
    """For each character who has left the order, the characters who came before them."""

    @model_validator(mode="after")
    def _turn_is_in_it(self) -> Self:
        if self.order and self.turn not in dict(self.order):
            raise ValueError("the turn belongs to nobody in the order")
        return self


feature = Feature("order")
ORDER = feature.state(Order, secret=False)


def whose_turn(state: Parts) -> int | None:
    """The character whose turn it is, if a round is running and they can take it."""
    if ORDER not in state or not state.read(ORDER).order:
        return None
    turn = state.read(ORDER).turn
    record = state.read(character_part(turn))
    seen = record.public or record
    return None if seen.out or seen.retired else turn


def is_still_to_come(state: Parts, character: int | None) -> bool:
    """Whether this round has yet to reach their turn, or the place where it would have been."""
    order = state.read(ORDER)
    ids = [id for id, _ in order.order]
    unfinished = ids[ids.index(order.turn) :]
    if character is None or character in ids:
        return character in unfinished[1:]
    return any(id in unfinished for id in order.vacated.get(character, ()))


@feature.command
def order(g: Game) -> None:
    """Show who acts first. In a game that rolls for that, a GM starts the order with this."""
    if acting(g):
        g.voice.reply(_described(g))
    elif not _is_rolled(g):
        names = joined(character for character, _ in _arranged(g, {}, _in_the_scene(g)))
        if names:
            g.voice.reply("**Order:** {names}.", names=names)
        else:
            g.voice.reply(Sentence("**Order:** nobody is here."))
    elif g.sender.is_gm and not g.state.read(ORDER).order:
        order_roll(g)
    else:
        g.voice.reply(
            "There is no turn order. A GM starts one with {command}", command=Code("!order roll")
        )


@feature.command(gm=True)
def order_roll(g: Game, *npcs: AnyCharacter) -> None:
    """Start a turn order for those in the scene, and any NPCs that you name.

    Example: !order roll Guard
    """
    _start(g, list(npcs))
    g.voice.say(_described(g))


@feature.command(gm=True)
def order_add(g: Game, character: AnyCharacter) -> None:
    """Bring someone into the turn order. Example: !order add Guard"""
    if character in _running(g):
        raise Refusal("{who} is in the order already.", who=character)
    state = g.state.edit(ORDER)
    state.excused = [id for id in state.excused if id != character.id]
    if _is_rolled(g):
        _keep(g, _arranged(g, _places(g), [character]))
    else:
        state.order = [*(p for p in state.order if p[0] != character.id), (character.id, 0)]
        _check_standing(g, character)
    g.voice.say(_described(g))


@feature.command(gm=True)
def order_remove(g: Game, character: AnyCharacter) -> None:
    """Take someone out of the turn order. Example: !order remove Guard"""
    if character not in _running(g):
        raise Refusal("{who} is not in the order.", who=character)
    g.state.edit(ORDER).excused.append(character.id)
    _remove(g, character)


@feature.command(gm=True)
def order_end(g: Game) -> None:
    """Put the turn order away."""
    if not g.state.read(ORDER).round:
        _running(g)
    scene_end(g)
    g.voice.say("The turn order ends.")


@feature.command(name="next")
def next_(g: Game) -> None:
    """End your turn. A GM can end anyone's, or begin the first round."""
    if g.sender.is_gm and not (_is_rolled(g) or acting(g)):
        order_roll(g)
        return
    _running(g)
    current = g.cast[g.state.read(ORDER).turn]
    if not g.sender.is_gm and current.player != g.sender.player:
        raise Refusal(
            "It is {current}'s turn. Only their player or a GM can end it.", current=current
        )
    before = g.state.read(ORDER).order
    new_round = _advance(g)
    rolled_anew = _is_rolled(g) and before != g.state.read(ORDER).order
    g.voice.say(_described(g) if rolled_anew else _whose_turn(g))
    g.hook(hooks.new_turn, new_round)
    player = g.cast[g.state.read(ORDER).turn].player
    if player and player != g.sender.player and not g.is_away(player):
        g.voice.say("Over to {who}.", who=Mention(player))


@feature.on(hooks.scene_end)
def scene_end(g: Game) -> None:
    g.state.put(ORDER, None)


@feature.on(hooks.leave)
def leave(g: Game, foe: AnyCharacter) -> None:
    if foe in acting(g):
        _remove(g, foe)


@feature.on(hooks.revise)
def revise(g: Game) -> None:
    if not _is_rolled(g):
        scene_end(g)


@feature.on(hooks.status)
def status(g: Game) -> list[object]:
    return _whose_turn(g) if acting(g) else []


@feature.on(hooks.cards)
def cards(g: Game, viewer: Viewer) -> Iterator[Card]:
    turn, playing = whose_turn(g.state), viewer.character
    steps = [
        Card(
            str(Sentence("{who}’s turn", who=each)) if each.id == turn else each.name,
            who="everyone",
            current=each.id == turn,
        )
        for each in (acting(g) if viewer.running else ())
    ]
    title = str(Sentence("Round {number}", number=g.state.read(ORDER).round))
    yield Listing(title, steps, who="everyone", style="steps", place="play", rank=-3, id="order")
    if turn:
        yield at_the_desk(g, Action("Next turn", "next", aloud=True), rank=3)
    elif g.cast.party():
        yield at_the_desk(g, Action("Start a round", "order roll", aloud=True), rank=3)
    if playing and playing.id == turn:
        end = Action("End the turn", "next", who=viewer.alone, aloud=True, main=True)
        yield for_you(viewer, str(Sentence("{who}'s turn", who=playing)), end)


@feature.on(hooks.appendices)
def appendices(g: Game, viewer: Viewer, document: str) -> list[Listing]:
    return [Listing("Turn order", [character.name for character in acting(g)], who="everyone")]


def _is_rolled(g: Game) -> bool:
    return hooks.initiative in g.rulebook.listeners


def _in_the_scene(g: Game) -> list[AnyCharacter]:
    return [*g.cast.present(), *(character for character in g.cast.party() if not character.out)]


def _can_act(g: Game, id: int) -> bool:
    """Whether a character can act, for all that the table knows."""
    record = g.cast.record(id)
    return not (g.cast.seems_out(id) or (record.public or record).retired or record.ready)


def _places(g: Game) -> dict[AnyCharacter, int]:
    return {g.cast[id]: rolled for id, rolled in g.state.read(ORDER).order}


def acting(g: Game) -> list[AnyCharacter]:
    return [character for character in _places(g) if _can_act(g, character.id)]


def _running(g: Game) -> list[AnyCharacter]:
    if not (characters := acting(g)):
        raise Refusal("There is no turn order. A GM starts one with !order roll")
    return characters


def _check_standing(g: Game, character: AnyCharacter) -> None:
    if g.cast.seems_out(character.id):
        raise Refusal("{who} is out.", who=character)
    if g.cast.record(character.id).ready:
        raise Refusal("Nobody plays {who} yet. See !char give", who=character)


def _arranged(
    g: Game, places: dict[AnyCharacter, int], joining: list[AnyCharacter]
) -> list[tuple[AnyCharacter, int]]:
    rolled = dict(places)
    for character in dict.fromkeys(joining):
        _check_standing(g, character)
        rolled[character] = sum(g.hook(hooks.initiative, character))
    by_the_game = next(filter(None, g.hook(hooks.turn_order, dict(rolled))), None)
    characters = by_the_game or sorted(rolled, key=lambda character: -rolled[character])
    return [(character, rolled.get(character, 0)) for character in characters]


def _keep(g: Game, places: list[tuple[AnyCharacter, int]]) -> None:
    state, staying = g.state.edit(ORDER), {character.id for character, _ in places}
    ids = [id for id, _ in state.order]
    state.vacated |= {id: ids[:place] for place, id in enumerate(ids) if id not in staying}
    state.order = [(character.id, rolled) for character, rolled in places]


def _start(g: Game, others: list[AnyCharacter]) -> None:
    g.hook(hooks.round_start)
    places = _arranged(g, {}, [*_in_the_scene(g), *others])
    if not places:
        raise Refusal("Nobody is here to take a turn.")
    g.state.put(ORDER, Order(turn=places[0][0].id, since=g.time, round=1))
    _keep(g, places)


def _remove(g: Game, character: AnyCharacter) -> None:
    state = g.state.edit(ORDER)
    had_the_turn = state.turn == character.id
    new_round = had_the_turn and _advance(g)
    _keep(g, [place for place in _places(g).items() if place[0] != character])
    if left := acting(g):
        state.turn = left[0].id if state.turn == character.id else state.turn
        g.voice.say(_described(g))
        if had_the_turn:
            g.hook(hooks.new_turn, new_round)
    else:
        order_end(g)


def _advance(g: Game) -> bool:
    """Pass the turn on, and give whether that begins a round."""
    state = g.state.edit(ORDER)
    ids = [id for id, _ in state.order]
    later = [id for id in ids[ids.index(state.turn) + 1 :] if _can_act(g, id)]
    anew = not later and any(g.hook(hooks.round_start))
    if anew or not (later or _is_rolled(g)):
        places = _arranged(g, {}, [*acting(g), *_in_the_scene(g)])
        _keep(g, [place for place in places if place[0].id not in state.excused] or places)
    state.turn = later[0] if later else acting(g)[0].id
    if not later:
        state.round += 1
    state.since = g.time
    return not later


def _whose_turn(g: Game) -> list[object]:
    state = g.state.read(ORDER)
    turn = Sentence("Round {number}: {who}'s turn.", number=state.round, who=g.cast[state.turn])
    if _can_act(g, state.turn):
        return [turn]
    return [turn, Sentence("They are gone, so pass it on with {command}.", command=Code("!next"))]


def _described(g: Game) -> list[object]:
    return [Sentence("**Order:** {names}.", names=joined(acting(g))), _whose_turn(g)]
