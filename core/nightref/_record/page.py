"""A campaign as a page. The players' edition rests on nothing that only a GM can change or see."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from typing import Any
from zoneinfo import ZoneInfo

from nightref._campaign.entries import Edition, readable
from nightref._errors import Frozen
from nightref._record.course import course_of, landmarks
from nightref._record.view import View
from nightref._rules.character import Character
from nightref._rules.sheets import facts_of
from nightref._rules.tracks import Track
from nightref._typed.settings import choices, shown
from nightref._typed.when import format_repeat
from nightref.pages import Entry, Game, HouseRule, Meter, Night, Page, Scene, Series, Sheet

LOG_ENTRIES = 40
MAX_SERIES = 16


def page_of(view: View) -> Page:
    campaign, desk = view.campaign, view.campaign.desk
    log = tuple(islice(_log(view), LOG_ENTRIES))
    try:
        # The story ends at the last entry that this reader has, so a secret does not stretch it.
        game = _game(view, end=log[0].number if log else 0)
    except Frozen:
        game = None
    return Page(
        name=campaign.name,
        for_gm=view.is_gm,
        gms=tuple(gm.name for gm in campaign.roster.gms()),
        paused=desk.paused,
        ended=not campaign.store.rooms.playing(campaign.id),
        game=game,
        night=_night(view),
        lines=tuple(desk.lines),
        veils=tuple(desk.veils),
        log=log,
    )


def _log(view: View) -> Iterator[Entry]:
    zone = ZoneInfo(view.campaign.desk.timezone)
    for row in view.journal.newest_first(view.campaign.id):
        for line in view.lines([row]):
            yield Entry(
                number=line.number,
                time=datetime.fromtimestamp(line.time, zone),
                spans=tuple(line.spans),
                undone=line.undone,
                secret=view.is_gm and line.spans != readable(row, Edition(), view.campaign.roster),
                opens_scene=line.scene is not None,
            )


def _night(view: View) -> Night | None:
    desk = view.campaign.desk
    if desk.night is None:
        return None
    repeat = desk.night.repeat
    answers = {view.player_by_id(n): answer for n, answer in desk.night.answers.items()}
    return Night(
        datetime.fromtimestamp(
            desk.night.start, ZoneInfo(repeat.zone if repeat else desk.timezone)
        ),
        format_repeat(repeat) if repeat else None,
        {
            answer: tuple(player.name for player, theirs in answers.items() if theirs == answer)
            for answer in ("yes", "maybe", "no")
        },
    )


def _game(view: View, end: int) -> Game:
    game, scene = view._game, view.scene
    requests = (f"{view.player_by_id(r.player)} {r.summary}" for r in game.requests)
    return Game(
        title=view.campaign.rules.title,
        prefix=game.room.prefix,
        scene=Scene(scene.number, scene.title) if scene else None,
        meters=_meters(view, None),
        sheets=tuple(_sheet(view, character) for character in view.visible()),
        lists={title: tuple(items) for title, items in view.lists().items()},
        series=tuple(islice(_series(view, end), MAX_SERIES)),
        scenes=landmarks(view, end),
        requests=tuple(requests) if view.is_gm else (),
        house_rules=tuple(_house_rules(view)) if view.is_gm else (),
    )


def _sheet(view: View, character: Character[Any]) -> Sheet:
    whole = view.is_gm or not character.secret
    call = view._game.calls.get(character.id)
    return Sheet(
        name=character.name,
        kind=character.kind if whole else None,
        player=character.player.name if character.player and not character.secret else None,
        secret=character.secret,
        known=character.known,
        present=character in view.present,
        out=character.out,
        called=call.title if call else None,
        meters=_meters(view, character) if whole else (),
        facts=tuple(
            (fact.label, fact.value if type(fact.value) is int else str(fact.value))
            for fact in facts_of(view, character)
            if whole or fact.revealed
        ),
    )


def _meters(view: View, owner: Character[Any] | None) -> tuple[Meter, ...]:
    return tuple(_meter(view, track, owner) for track in view._ledger.of(owner))


def _meter(view: View, track: Track, owner: Character[Any] | None) -> Meter:
    maximum = view._ledger.maximum(track)
    thresholds = tuple(
        level
        for level in view._ledger.thresholds(track)
        if level > track.minimum and (maximum is None or level <= maximum)
    )
    return Meter(track.name, view.value(track, owner), track.minimum, maximum, thresholds)


def _series(view: View, end: int) -> Iterator[Series]:
    """The tracks that have moved: the table's, then the party's, then for a GM their own cast's."""
    cast = [character for character in view.characters if character.secret and view.is_gm]
    for owner in (None, *view.party, *cast):
        for track in view._ledger.of(owner):
            if steps := course_of(view, track, owner, end):
                name, secret = (owner.name, owner.secret) if owner else (None, False)
                yield Series(name, secret, _meter(view, track, owner), steps)


def _house_rules(view: View) -> Iterator[HouseRule]:
    room = view._game.room
    for settings in (view.settings, room):
        model = type(settings)
        for key, field in model.model_fields.items():
            value, words = getattr(settings, key), tuple(map(str, choices(model, key)))
            several = bool(words) and isinstance(value, list)
            if words and not several and _may_be_off(field.annotation):
                words = tuple(dict.fromkeys((*words, "off")))
            yield HouseRule(
                key=key,
                help=" ".join((field.description or "").split()),
                value=shown(settings, key),
                default=shown(model(), key),
                choices=words,
                chosen=tuple(map(str, value)) if several else None,
            )


def _may_be_off(annotation: object) -> bool:
    return type(None) in getattr(annotation, "__args__", ())
