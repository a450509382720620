"""What only the owner of a personal link has: their secrets, and what they can do."""

import re
from collections.abc import Iterator
from itertools import islice

from nightref._engine.offers import offers_to
from nightref._features.checks.calls import call_of
from nightref._features.page.actions import checks_of, offered, switches_of, typed_name
from nightref._features.page.entries import entry_of
from nightref._features.turns.asks import asked
from nightref._features.turns.order import whose_turn
from nightref._game import hooks
from nightref._game.cast import AnyCharacter
from nightref._game.view import LogLine, View
from nightref.pages import Action, Card, Choice, Entry, Seat

MAX_PRIVATE = 20

_USAGE = re.compile(r"(?P<command>.*?)(?: (?P<rest>(?:\S+\||[A-Z\[]).*))?")


def seat_of(view: View, *, frozen: bool) -> Seat:
    assert view.player
    lines = sorted([*_private(view, "whisper"), *_private(view, "note")], key=lambda n: n.position)
    private: tuple[Entry, ...] = tuple(entry_of(view, line) for line in lines[::-1])
    if frozen or not view.can_act:
        return Seat(view.player.name, private)
    character = view.character
    can_check = character and not character.out and view.game.rules.check
    checks = tuple(_checks(view, character)) if character and can_check else ()
    return Seat(
        name=view.player.name,
        private=private,
        offers=tuple(_offers(view)),
        checks=checks,
        spends=tuple(_spends(view, character)) if character else (),
        speech=_speech(view),
    )


def _private(view: View, mark: str) -> Iterator[LogLine]:
    """The latest, however many others have had since."""
    rows = view.journal.marked_backwards(view.campaign.id, mark)
    secret = (row for row in rows if all(readers for readers, _ in row.body["said"]))
    return islice(view.lines(secret), MAX_PRIVATE)


def _offers(view: View) -> Iterator[Card]:
    g, playing, night = view.game, view.character, []
    for open in offers_to(g, view.player, gm=False):
        if open.character is not None and (call := call_of(g.state, open.character)):
            character = g.cast[open.character]
            actions = [offered(view, open.offer, preview="odds check" * (character == playing))]
            if character == playing and (own := tuple(switches_of(view, g.rules.players_choose))):
                actions.append(Action("Roll with that", "check", aloud=True, choices=own))
            yield Card(f"{character}: {call.title}", current=True, actions=tuple(actions))
        elif not open.anyone:
            night.append(offered(view, open.offer))
    if playing and playing.id in asked(g.state):
        yield Card(
            f"{playing} is asked to post",
            current=True,
            actions=(Action("Pass", "pass", aloud=True),),
        )
    if playing and playing.id == whose_turn(g.state):
        yield Card(
            f"{playing}'s turn", current=True, actions=(Action("End the turn", "next", aloud=True),)
        )
    if night:
        yield Card("Can you come to the next game night?", actions=tuple(night))


def _checks(view: View, character: AnyCharacter) -> Iterator[Action]:
    for check in checks_of(view, [character]):
        yield Action(
            label=check.name or "Roll",
            command=check.after("check"),
            aloud=True,
            choices=check.terms,
            blank="[MORE TERMS]",
            preview=check.after("odds check"),
        )


def _spends(view: View, character: AnyCharacter) -> Iterator[Action]:
    for spends in view.game.hook(hooks.spends, character):
        for label, usage in (spends or {}).items():
            found = _USAGE.fullmatch(usage)
            assert found
            rest = found["rest"] or ""
            if re.fullmatch(r"[\w-]+(?:\|[\w-]+)+", rest):
                choice = Choice(label, {word: word for word in rest.split("|")})
                yield Action(label, found["command"], aloud=True, choices=(choice,))
            else:
                yield Action(label, found["command"], aloud=True, blank=rest)


def _speech(view: View) -> Action | None:
    cast = view.game.cast.everyone()
    own = [c for c in cast if c.player == view.player or (view.is_gm and c.secret)]
    own.sort(key=lambda character: character != view.character)
    # In quotes, so that a speech's first word is never read as more of the name.
    names = {view.name_of(c): typed_name(view, c, quoted=True) for c in own}
    return (
        Action("Post", "say", True, choices=(Choice("As", names),), blank="TEXT") if own else None
    )
