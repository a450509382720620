"""What every game has besides its sheets: clocks, turns, handouts, and who is awaited."""

from collections.abc import Iterator

from nightref._features import clocks, handouts
from nightref._features.page.actions import by_name
from nightref._features.turns import order
from nightref._features.turns.waits import waits
from nightref._game.view import View
from nightref._parsing.words import quote
from nightref.pages import Action, Card, Choice, Clock, Order


def clocks_of(view: View) -> Iterator[Clock]:
    for name, clock in view.game.state.read(clocks.STATE).clocks.items():
        actions = []
        if view.is_gm and view.can_act:
            tick = f"clock tick {quote(name)}"
            actions = [Action(by, f"{tick} {by}", aloud=not clock.hidden) for by in ("-1", "+1")]
            actions += [Action("Show", f"clock show {quote(name)}")] * clock.hidden
        if view.is_gm or not clock.hidden:
            yield Clock(name, clock.size, clock.filled, clock.hidden, tuple(actions))


def order_of(view: View) -> Order | None:
    g = view.game
    if not (acting := order.acting(g)):
        return None
    turn = order.whose_turn(g.state)
    place = next((n for n, character in enumerate(acting) if character.id == turn), None)
    return Order(g.state.read(order.ORDER).round, tuple(each.name for each in acting), place)


def awaited(view: View) -> Iterator[Card]:
    """Nobody who is away is named."""
    g, away = view.game, set()
    for wait in waits(g.state) if view.is_running else ():
        character = g.cast[wait.character]
        if g.is_away(character.player):
            away.add(character)
        elif wait.kind != "turn":
            verb, tag = ("call", "To roll") if wait.kind == "call" else ("ask", "To post")
            cancel = Action("Withdraw", f"{verb} cancel {quote(character.name)}", aloud=True)
            yield Card(character.name, wait.about, tag=tag, actions=(cancel,) * view.is_gm)
    if away:
        yield Card(f"{len(away)} who {'is' if len(away) == 1 else 'are'} away")


def handouts_of(view: View) -> Iterator[Card]:
    g = view.game
    known = handouts.all_handouts(g) if view.is_gm else handouts.handouts_of(g, view.player)
    whom = Choice("To", {"Everyone": ""} | by_name(each.name for each in g.cast.party()))
    for name, handout in known.items():
        readers = ", ".join(g.roster[number].name for number in handout.shown_to)
        if view.is_gm:
            tag = "Shown" if handout.shown else f"Shown to {readers}" if readers else "Secret"
        else:
            tag = "" if handout.shown else "Private"
        show = Action("Show", f'handout show "{name}"', choices=(whom,))
        picture = handout.picture if handout.picture in g.campaign.pictures else None
        yield Card(
            name, handout.text, picture, tag, actions=(show,) * (view.is_gm and view.can_act)
        )


def other_lists(view: View, lists: dict[str, list[str]]) -> dict[str, tuple[str, ...]]:
    """Clues and the like, without what has a shape of its own on the page."""
    g = view.game
    drawn = {**(clocks.lists(g) or {}), **(order.lists(g) or {}), **(handouts.lists(g) or {})}
    rest = {
        title: tuple(item for item in items if item not in drawn.get(title, ()))
        for title, items in lists.items()
    }
    return {title: items for title, items in rest.items() if items}
