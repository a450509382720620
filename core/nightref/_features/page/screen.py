"""The GM's screen: what they have prepared, and what they do most."""

import re
from collections.abc import Iterator

from nightref._features import requests
from nightref._features.page.actions import by_name, checks_of, offered, typed_name
from nightref._features.scenarios.preparation import PREPARATION
from nightref._features.scenes import plans
from nightref._features.tables import decks
from nightref._features.tables.library import TableLibrary
from nightref._features.turns.order import whose_turn
from nightref._game.view import View
from nightref._parsing.words import quote
from nightref._state.records import SCENE
from nightref.pages import Action, Card, Choice, Screen

_MOST_TABLES = 200
_NAME = re.compile(r"\bNAME\b")


def screen_of(view: View) -> Screen:
    g = view.game
    notes = g.state.read(PREPARATION).notes
    cast = {view.name_of(each): typed_name(view, each) for each in g.cast.everyone()}
    whose = Choice("Whose", cast)
    return Screen(
        actions=tuple(_actions(view)),
        requests=tuple(_requests(view)),
        calls=tuple(_calls(view)),
        notes=tuple(_lines(notes)),
        scenes=tuple(_scenes(view)),
        tables=tuple(_tables(view)),
        portrait=Action("Set the portrait", "char portrait", choices=(whose,)) if cast else None,
    )


def _actions(view: View) -> Iterator[Action]:
    g = view.game
    if g.arrangements.paused:
        yield Action("Resume the game", "resume")
        return
    planned = plans.plans_of(g)
    if coming := plans.next_of(planned):
        yield Action(f"Next scene: {planned[coming].title}", f"scene next {coming}")
    if g.state.read(SCENE).title is not None:
        yield Action("End the scene", "scene end", aloud=True)
    if whose_turn(g.state):
        yield Action("Next turn", "next", aloud=True)
    elif g.cast.party():
        yield Action("Start a round", "order roll", aloud=True)
    yield from (Action(verb.title(), verb) for verb in ("undo", "redo", "pause"))


def _requests(view: View) -> Iterator[Card]:
    for waiting in view.game.state.read(requests.REQUESTS).waiting:
        actions = tuple(offered(view, offer) for offer in requests.offers_of(waiting))
        yield Card(requests.described(view.game, waiting), current=True, actions=actions)


def _calls(view: View) -> Iterator[Action]:
    party = [character for character in view.game.cast.party() if not character.out]
    names = {"Everyone": "all"} | by_name(character.name for character in party)
    for check in checks_of(view, party) if view.game.rules.check else ():
        who = Choice("Who", {name: check.after(typed) for name, typed in names.items()})
        label = f"Call {check.name}".strip()
        yield Action(label, "call", True, choices=(who, *check.terms), blank="[MORE TERMS]")


def _scenes(view: View) -> Iterator[Card]:
    g = view.game
    planned, title = plans.plans_of(g), g.state.read(SCENE).title
    running = max((n for n, p in planned.items() if p.played and p.title == title), default=None)
    coming = plans.next_of(planned)
    for number, plan in planned.items():
        state = "Now" if number == running else "Next" if number == coming else ""
        entering = ", ".join(view.name_of(g.cast[id]) for id in plan.enter)
        notes = [_note(view, line) if number == running else line for line in _lines(plan.notes)]
        yield Card(
            title=f"{number}. {plan.title}",
            text=plan.read,
            tag=state or "Played" * plan.played,
            current=number == running,
            notes=(*[f"Entering: {entering}."] * bool(entering), *notes),
            actions=() if number == running else (Action("Open it", f"scene next {number}"),),
        )


def _note(view: View, line: str) -> str | Card:
    """A line that is a command can be tapped, with a choice of characters for `NAME`."""
    if not plans.is_command(line):
        return line
    command, names = line[1:], by_name(character.name for character in view.game.cast.party())
    if blank := _NAME.search(command):
        start, rest = command[: blank.start()].strip(), _NAME.split(command[blank.start() :])
        who = Choice("NAME", {name: typed.join(rest) for name, typed in names.items()})
        return Card(line, actions=(Action("Say", start, True, choices=(who,)),)) if names else line
    actions = [Action("Say", command, aloud=True)]
    # The table would hear any other, wherever it was said.
    if command.partition(" ")[0] in ("table", "draw", "roll"):
        actions.append(Action("In private", command))
    return Card(line, actions=tuple(actions))


def _lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line]


def _tables(view: View) -> Iterator[Card]:
    g = view.game
    for name in TableLibrary(g, whole=True).names[:_MOST_TABLES]:
        # Always in quotes, since a table may be called `list` or `new`.
        roll = f'table "{name}"'
        actions = Action("Roll", roll, aloud=True), Action("In private", roll)
        yield Card(name, actions=(*actions, Action("Save", f"table save {quote(name)}")))
    for name in g.state.read(decks.STATE).decks:
        draw = f"draw {quote(name)}"
        actions = Action("Draw", draw, aloud=True), Action("In private", draw)
        shuffle = Action("Shuffle", f"deck shuffle {quote(name)}")
        yield Card(name, tag="Deck", actions=(*actions, shuffle))
