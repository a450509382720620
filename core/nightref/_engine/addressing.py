"""From audiences to letters: one message for each room or person that has something to hear."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from nightref._base.direction import isolated
from nightref._base.messages import File, Offer, Parcel, Urgency
from nightref._base.spans import Span, pictures_in
from nightref._commands.context import CommandContext
from nightref._commands.services import Origin
from nightref._engine.bridged import is_bridged
from nightref._engine.pictures import one_picture_each
from nightref._engine.urgency import is_long
from nightref._game.events import Audience, Offered, Rolled, Said, Spoke, To
from nightref._game.players import Player
from nightref._game.speech import extend, trimmed
from nightref._store.mail import Letter
from nightref._store.people import AccountRow


class Place(NamedTuple):
    network: int
    room: str | None
    account: str | None
    thread: str | None = None
    command: str | None = None
    """The message that a refusal here replies to."""


@dataclass
class Question:
    """A slow answer that has still to be worked out."""

    work: Callable[[], object]
    places: list[Place]
    asker: Place
    """Where a refusal goes."""
    prefix: str
    cause: str | None = None
    arrival: int = 0


def private_place(account: AccountRow) -> Place:
    return Place(account.network, None, account.key)


def place_of(origin: Origin, *, privately: bool = False) -> Place:
    if origin.private:
        return private_place(origin.account)._replace(thread=origin.message.thread)
    if privately or origin.from_page:
        return private_place(origin.account)
    message = origin.message
    return Place(origin.room.network, origin.room.key, None, message.thread, message.ref)


def letter_to(
    place: Place,
    spans: Iterable[Span],
    now: float,
    *,
    file: File | None = None,
    refused: bool = False,
    chatter: bool = False,
    cause: str | None = None,
    offers: tuple[Offer, ...] = (),
    speaker: str | None = None,
    urgency: Urgency = "answer",
) -> Letter:
    content = _fused(spans), place.thread, file, chatter, refused, cause, offers
    id, reply_to = os.urandom(12).hex(), place.command if refused else None
    parcel = Parcel(id, place.room, place.account, *content, reply_to, speaker, urgency)
    return Letter(place.network, parcel, now)


class Addresser:
    def __init__(self, context: CommandContext, arrival: int = 0) -> None:
        self._context = context
        self._arrival = arrival
        self._places: dict[Audience, list[Place]] = {}

    def letters(self) -> list[Letter]:
        c = self._context
        spans: dict[Place, list[Span]] = {}
        offers: dict[Place, tuple[Offer, ...]] = {}
        whispered: dict[Place, str] = {}
        letters: list[Letter] = []
        for event in c.voice.events:
            if isinstance(event, Spoke):
                letters += [
                    letter_to(place, event.spans, c.now, cause=self._cause(), speaker=event.name)
                    for place in self.places(event.audience)
                ]
            elif isinstance(event, Said):
                for place in self.places(event.audience):
                    extend(spans.setdefault(place, []), event.spans)
                    if isinstance(event.audience, Player):
                        whispered[place] = event.audience.name
            elif isinstance(event, Offered):
                offer = _made_by(c.at_table.id if c.at_table else 0, event.offer)
                offers |= {p: (*offers.get(p, ()), offer) for p in self.places(event.audience)}
        cause = self._cause() if spans else None
        command = c.game.typed.command and c.game.typed.command.name
        if command == "x" and c.at_table:
            news = f"X-card in {c.at_table.name}. The game is paused, and the table needs a GM."
            for place in self._private(filter(self._is_elsewhere, c.at_table.roster.gms())):
                spans.setdefault(place, [Span(news)])
        for place, said in spans.items():
            for piece in filter(None, one_picture_each(self._mention(trimmed(said), place))):
                urgency = "card" if command == "x" else self._urgency(piece, place in whispered)
                letter = letter_to(
                    place, piece, c.now, cause=cause, offers=offers.pop(place, ()), urgency=urgency
                )
                letter.resumes, letter.arrival = command == "resume", self._arrival
                for key in pictures_in(piece):
                    letter.campaign = c.campaign.id
                    c.store.pictures.link(c.campaign.id, key)
                if place in whispered and c.source:
                    letter.sender = c.source.sender_key
                    letter.recipient = whispered[place]
                letters.append(letter)
        for room, text in c.effects.notices:
            letters.append(letter_to(Place(room.network, room.key, None), [Span(text)], c.now))
        return letters

    def questions(self) -> list[Question]:
        c, questions = self._context, []
        for answer in c.voice.slow_answers:
            places = self.places(answer.audience)
            privately = answer.audience is To.SENDER
            askers = [place_of(c.source, privately=privately)] if c.source else places[:1]
            questions += [
                Question(answer.work, places, asker, c.voice.prefix, self._cause(), self._arrival)
                for asker in askers
            ]
        return questions

    def places(self, audience: Audience) -> list[Place]:
        if audience not in self._places:
            c, places = self._context, self._find(audience)
            places = [
                p
                for p in places
                if not (p.account and is_bridged(c.services, p.network, p.account))
            ]
            # A post that comes round again is not piled up for a place that cannot be reached.
            self._places[audience] = [
                p for p in places if not (c.repeating and c.services.is_stuck(*p[:3]))
            ]
        return self._places[audience]

    def _urgency(self, spans: list[Span], whispered: bool) -> Urgency:
        c = self._context
        if c.voice.logged or c.voice.announced or whispered or c.source is None:
            return "answer"
        # With no campaign, a roll has no entry.
        rolled = any(isinstance(event, Rolled) for event in c.voice.events)
        return "listing" if is_long(spans) and not rolled else "answer"

    def _is_elsewhere(self, player: Player) -> bool:
        """Whether a mention in the campaign's rooms would not reach them."""
        c, rooms = self._context, self._rooms()
        person = c.campaign.roster.person_of(player)
        return not any(
            Place(account.network, room, None) in rooms
            for account in ([] if person is None else c.store.people.accounts(person))
            if (adapter := c.services.networks.get(account.network))
            for room in adapter.rooms_of(account.key)
        )

    def _cause(self) -> str | None:
        """A timer is put down to whoever set it, or else to the campaign's first GM."""
        c = self._context
        if c.source:
            return str(c.source.person.id)
        roster = c.campaign.roster
        return str(roster.person_of(c.on_behalf_of or next(iter(roster.gms()), None)))

    def _find(self, audience: Audience) -> list[Place]:
        c = self._context
        if isinstance(audience, Player):
            return self._private([audience])
        if audience is To.GMS or (c.source is None and audience is To.SENDER):
            return self._private(c.campaign.roster.gms())
        if c.source is None:
            return self._rooms()
        here = place_of(c.source, privately=audience is To.SENDER)
        if audience is To.TABLE:
            return [here, *(place for place in self._rooms() if place[:3] != here[:3])]
        return [here]

    def _rooms(self) -> list[Place]:
        c = self._context
        rooms = c.store.rooms.playing(c.at_table.id) if c.at_table else []
        return [Place(room.network, room.key, None) for room in (*rooms, *c.effects.left_rooms)]

    def _private(self, players: Iterable[Player]) -> list[Place]:
        c = self._context
        return [
            place_of(c.source, privately=True)
            if c.source and c.source.person.id == person
            else private_place(c.store.people.accounts(person)[0])
            for person in map(c.campaign.roster.person_of, players)
            if person is not None
        ]

    def _mention(self, spans: list[Span], place: Place) -> list[Span]:
        """Give each mention the account, and the name, that the person has on this network."""
        return [
            self._mention_one(span, int(span.account), place)
            if span.style == "mention" and span.account
            else span
            for span in spans
        ]

    def _mention_one(self, span: Span, player: int, place: Place) -> Span:
        c = self._context
        person = c.campaign.roster.row(player).person
        accounts = [] if person is None else c.store.people.accounts(person)
        account = next((a for a in accounts if a.network == place.network), None)
        if account is None:
            return Span(span.text)
        # An account's name is renewed as it speaks, which could give an anonymous sender away.
        return Span(span.text if c.voice.anonymous else account.name, "mention", account.key)


def _made_by(campaign: int, offer: Offer) -> Offer:
    id = f"{campaign}/{offer.id}"
    return Offer(id, offer.label, offer.command, offer.reaction, offer.suggested)


def _fused(spans: Iterable[Span]) -> tuple[Span, ...]:
    fused: list[Span] = []
    run: list[str] = []
    for span in spans:
        if not span.text.isascii():
            span = isolated(span)
        if span.style == "plain":
            run.append(span.text)
            continue
        if run:
            fused.append(Span("".join(run)))
            run.clear()
        fused.append(span)
    return (*fused, Span("".join(run))) if run else tuple(fused)
