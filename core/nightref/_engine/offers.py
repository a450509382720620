"""Taking up offers, by their ids or by a reaction to their message."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from nightref._base.actions import Action, includes
from nightref._base.errors import Frozen
from nightref._base.reactions import reaction_key
from nightref._base.sentences import Sentence
from nightref._campaign.players import Player
from nightref._engine import hooks
from nightref._engine.addressing import place_of
from nightref._engine.runner import Runner
from nightref._game.game import Game
from nightref._game.services import Origin


def open_offers(g: Game, player: Player | None = None) -> Iterator[Action]:
    """The open offers, whoever they are for. A frozen campaign has those that need no rules."""
    for offers in g.services.catalog.call(hooks.offers, g, player):
        with suppress(Frozen):
            yield from offers


def take_offers(run: Runner, origin: Origin, admits: Callable[[], bool]) -> bool:
    """An offer that has lapsed, or is someone else's, does nothing and counts against no limit."""
    message = origin.message
    key = None if message.offer is not None else reaction_key(message.reaction or "")
    ids = message.reply.offers if key and message.reply else (message.offer or "",)
    campaigns = _campaigns(run, origin, ids)
    deeds = filter(None, run.services.catalog.call(hooks.offer_taken, run, origin, ids, key))
    takes = [(next(iter(campaigns), origin.room.campaign), deed) for deed in deeds]
    for campaign in () if takes else campaigns:
        takes += [
            (campaign, partial(_take, offer))
            for offer in _open_to_sender(run, origin, campaign, ids)
            if key in (None, offer.reaction)
        ]
    if not takes and message.offer is not None and not origin.overheard and admits():
        run.refuse(place_of(origin), Sentence("That is no longer open to you."))
    ran = False
    for number, deed in takes:
        ran |= admits() and run.command(origin, run.services.campaign(number), deed)
    return ran


def _campaigns(run: Runner, origin: Origin, ids: Sequence[str]) -> list[int]:
    """The campaigns that made the offers, of those that the sender can play in from here."""
    seats = run.services.store.campaigns.seating(origin.person.id) if origin.private else []
    owners = {id.partition("/")[0] for id in ids}
    return [number for number in (*seats, origin.room.campaign) if number and str(number) in owners]


def _open_to_sender(run: Runner, origin: Origin, campaign: int, ids: Sequence[str]) -> list[Action]:
    found: list[Action] = []

    def look(g: Game) -> None:
        player, gm = g.roster.of_person(origin.person.id), g.sender.is_gm
        found.extend(each for each in open_offers(g, player) if includes(each.who, player, gm=gm))

    run.command(origin, run.services.campaign(campaign), look, quietly=True)
    return [offer for offer in found if f"{campaign}/{offer.offer}" in ids]


def _take(offer: Action, g: Game) -> None:
    g.cast.actor = None if offer.character is None else g.cast[offer.character]
    g.run(offer.command)
