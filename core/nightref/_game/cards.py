"""Gathering the cards of one reader. All that decides who sees a card or an action is here."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from operator import attrgetter
from typing import Any, Literal

from nightref._base.actions import Action, includes
from nightref._base.cards import Card, Form, Listing, Sheet
from nightref._base.errors import Frozen
from nightref._game import hooks
from nightref._game.game import Game
from nightref._game.viewer import Viewer
from nightref._rules.hooks import Hook

_log = logging.getLogger(__name__)


def cards_for(g: Game, viewer: Viewer) -> tuple[Card, ...]:
    """The cards of a reader's page."""
    return _gathered(g, viewer, hooks.cards)


def appendices_for(
    g: Game, document: Literal["recap", "chronicle", "book"], *, gm: bool = False
) -> list[Listing]:
    found = _gathered(g, Viewer(is_gm=gm), hooks.appendices, document)
    return [card for card in found if isinstance(card, Listing)]


def titles_in(listing: Listing) -> list[str]:
    return [item if isinstance(item, str) else item.title for item in listing.items]


def _gathered(g: Game, viewer: Viewer, hook: Hook[..., Any], *more: object) -> tuple[Card, ...]:
    cards: dict[object, Card] = {}
    for card in sorted(_given(g, viewer, hook, *more), key=attrgetter("rank")):
        key = (card.place, card.title) if isinstance(card, Listing) and card.title else len(cards)
        first = cards.setdefault(key, card)
        if first is not card and isinstance(first, Listing) and isinstance(card, Listing):
            cards[key] = _joined(first, card)
    return tuple(cards.values())


def _joined(first: Listing, later: Listing) -> Listing:
    return replace(
        first,
        items=(*first.items, *later.items),
        actions=(*first.actions, *later.actions),
        text=first.text or later.text,
        aside=first.aside or later.aside,
        example=first.example or later.example,
    )


def _given(g: Game, viewer: Viewer, hook: Hook[..., Any], *more: object) -> Iterator[Card]:
    """A frozen campaign still has the cards that need no rules."""
    campaign = g.campaign
    for owner in campaign.catalog.features if campaign.is_frozen else g.rulebook.members.values():
        for listener in (listener for heard, listener in owner.listeners if heard is hook):
            try:
                given = listener(g.receiver(owner), viewer, *more) or ()
                yield from list(_seen(g, viewer, [given] if isinstance(given, Card) else given))
            except Frozen:
                continue
            except Exception:
                if owner.is_core:
                    raise
                _log.exception("The cards of %s are left out", owner.name)


def _seen(g: Game, viewer: Viewer, cards: Iterable[Any], *, texts: bool = False) -> Iterator[Any]:
    """Each card without what this reader may not see or do. With `texts`, some may be texts."""
    for card in cards:
        if texts and not isinstance(card, Card):
            yield str(card)
        elif not isinstance(card, Card):
            raise TypeError(f"{card!r} is no kind of card")
        elif includes(card.who, viewer.player, gm=viewer.is_gm):
            changes = {
                "actions": _open(g, viewer, card.actions),
                "more": _open(g, viewer, card.more),
            }
            if isinstance(card, Listing | Sheet):
                items = [card.items] if isinstance(card.items, str) else card.items
                changes["items"] = tuple(_seen(g, viewer, items, texts=isinstance(card, Listing)))
            if any(changes.values()) or not isinstance(card, Listing | Form) or _says_more(card):
                yield replace(card, **changes)


def _says_more(card: Card) -> bool:
    return isinstance(card, Listing) and bool(card.text or card.time or card.aside or card.picture)


def _open(g: Game, viewer: Viewer, actions: Iterable[Action]) -> Any:
    """A character's id stays behind, since it would tell how many secret ones came before."""
    return tuple(
        replace(action, offer=f"{g.campaign.id}/{action.offer}", character=None)
        if action.offer
        else action
        for action in actions
        if viewer.can_act and includes(action.who, viewer.player, gm=viewer.is_gm)
    )
