"""Turn order. It lasts until the scene ends."""

from nightref import Bold, Code, Refusal, Ruleset
from nightref_homebrew._file import Order
from nightref_homebrew._game import Game, standing
from nightref_homebrew._state import Actor, Play


def declare(game: Game, rules: Ruleset, rule: Order) -> None:
    def join(t: Play, characters: list[Actor]) -> None:
        rolled = dict(t.state.order)
        for character in dict.fromkeys(map(standing, characters)):
            formula = rule.roll.formula(game.numbers(t, character))
            total = formula.value
            if total is None:
                roll = t.roll(str(formula), secret=character.secret)
                (t.tell_gms if character.secret else t.say)(character, ":", roll, ".")
                total = roll.total
            rolled[character.id] = total
        t.state.order = sorted(rolled.items(), key=lambda r: r[1], reverse=not rule.lowest_first)

    @rules.command
    def order(t: Play) -> None:
        """Show the turn order. If there is none, a GM starts one among the players."""
        if acting(t):
            t.reply(*_described(t))
        elif t.is_gm:
            order_roll(t)
        else:
            t.reply("There is no turn order. A GM starts one with", Code("!order roll"))

    @rules.command(gm=True)
    def order_roll(t: Play, *npcs: Actor) -> None:
        """Start a turn order for the players' characters and any NPCs that you name.

        Example: !order roll Guard
        """
        end(t)
        join(t, [*(c for c in t.party if not c.out), *npcs])
        if not t.state.order:
            raise Refusal("Nobody is here to take a turn.")
        t.state.turn, t.state.round = t.state.order[0][0], 1
        t.say(*_described(t))

    @rules.command(gm=True)
    def order_add(t: Play, character: Actor) -> None:
        """Roll someone into the turn order. Example: !order add Guard"""
        if character in _running(t):
            raise Refusal(f"{character} is in the order already.")
        join(t, [character])
        t.say(*_described(t))

    rules.command(gm=True)(order_remove)
    rules.command(gm=True)(order_end)
    rules.command(name="next")(next_turn)
    rules.alias("initiative", "order roll")


def acting(t: Play) -> list[Actor]:
    """Those in the order who can still take a turn."""
    able = {c.id: c for c in t.characters if not c.out}
    return [able[id] for id, _ in t.state.order if id in able]


def end(t: Play) -> None:
    t.state.order, t.state.turn, t.state.round = [], 0, 0


def order_remove(t: Play, character: Actor) -> None:
    """Take someone out of the turn order. Example: !order remove Guard"""
    if character not in _running(t):
        raise Refusal(f"{character} is not in the order.")
    if t.state.turn == character.id:
        _advance(t)
    t.state.order = [place for place in t.state.order if place[0] != character.id]
    if acting(t):
        t.say(*_described(t))
    else:
        end(t)
        t.say("The turn order ends.")


def order_end(t: Play) -> None:
    """Put the turn order away."""
    _running(t)
    end(t)
    t.say("The turn order ends.")


def next_turn(t: Play) -> None:
    """End your turn. A GM can end anyone's."""
    _running(t)
    current = t.character_by_id(t.state.turn)
    if not t.is_gm and current.player != t.player:
        raise Refusal(f"It is {current}'s turn. Only their player or a GM can end it.")
    _advance(t)
    t.say(*_whose_turn(t))


def _running(t: Play) -> list[Actor]:
    if not (characters := acting(t)):
        raise Refusal("There is no turn order. A GM starts one with !order roll")
    return characters


def _advance(t: Play) -> None:
    ids, able = [id for id, _ in t.state.order], [c.id for c in acting(t)]
    later = [id for id in ids[ids.index(t.state.turn) + 1 :] if id in able]
    t.state.turn, t.state.round = (later or able)[0], t.state.round + (not later)


def _whose_turn(t: Play) -> list[object]:
    return [f"Round {t.state.round}:", t.character_by_id(t.state.turn), "'s turn."]


def _described(t: Play) -> list[object]:
    names = [part for character in acting(t) for part in (",", character)][1:]
    return [Bold("Order:"), *names, ".", *_whose_turn(t)]
