"""A campaign as a page. The players' edition rests on nothing that only a GM can change or see."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice

from nightref._base.errors import Frozen
from nightref._base.zones import zone_named
from nightref._features.clues import lists_of
from nightref._features.page import tools
from nightref._features.page.entries import entries_of
from nightref._features.page.graph import MAX_SERIES, Outlines
from nightref._features.page.reading import SCENES_LISTED, backwards, scenes_of
from nightref._features.page.screen import screen_of
from nightref._features.page.seat import seat_of
from nightref._features.page.sheets import meters_of, sheet_of
from nightref._features.reminders.night import NIGHT
from nightref._features.requests import REQUESTS, described
from nightref._features.story.rows import is_recording
from nightref._game.view import View
from nightref._parsing.schedules import format_repeat
from nightref._state.records import ROOM, SCENE
from nightref.pages import Game, HouseRule, Night, Page, Scene

LOG_ENTRIES = 40


def page_of(view: View, outlines: Outlines | None = None) -> Page:
    campaign, arranged = view.campaign, view.game.arrangements
    recent = log = entries_of(view, list(islice(backwards(view), LOG_ENTRIES))[::-1])[::-1]
    if any(entry.speaker for entry in recent):
        lines = list(islice(view.lines(view.journal.newest_first(campaign.id)), LOG_ENTRIES))
        log = entries_of(view, lines[::-1])[::-1]
    try:
        game = _game(view, log[0].number if log else 0, outlines or Outlines())
    except Frozen:
        game = None
    return Page(
        name=campaign.name,
        for_gm=view.is_gm,
        gms=tuple(gm.name for gm in campaign.roster.gms()),
        paused=arranged.paused,
        ended=not view.is_running,
        game=game,
        night=_night(view),
        lines=tuple(arranged.lines),
        veils=tuple(arranged.veils),
        log=log,
        recent=recent,
        recording=is_recording(campaign),
        seat=seat_of(view, frozen=game is None) if view.player else None,
        screen=screen_of(view) if game and view.is_gm and view.can_act else None,
    )


def _night(view: View) -> Night | None:
    planned = view.campaign.parts.read(NIGHT).next
    if planned is None:
        return None
    repeat = planned.repeat
    answers = {view.campaign.roster[n]: answer for n, answer in planned.answers.items()}
    zone = zone_named(repeat.zone if repeat else view.game.arrangements.timezone)
    return Night(
        datetime.fromtimestamp(planned.start, zone),
        format_repeat(repeat) if repeat else None,
        {
            answer: tuple(player.name for player, theirs in answers.items() if theirs == answer)
            for answer in ("yes", "maybe", "no")
        },
    )


def _game(view: View, end: int, outlines: Outlines) -> Game:
    g = view.game
    scene, lists = g.state.read(SCENE), lists_of(view.game)
    requests = (described(g, waiting) for waiting in g.state.read(REQUESTS).waiting)
    series = tuple(islice(outlines.series(view, end), MAX_SERIES + 1))
    return Game(
        title=g.rules.title,
        prefix=g.state.read(ROOM).prefix,
        scene=None if scene.title is None else Scene(scene.number, scene.title),
        meters=meters_of(view, None),
        sheets=tuple(sheet_of(view, character) for character in g.cast.everyone()),
        lists={title: tuple(items) for title, items in lists.items()},
        series=series[:MAX_SERIES],
        more_series=len(series) > MAX_SERIES,
        scenes=scenes_of(view.journal.marked(view.campaign.id, "scene", SCENES_LISTED)),
        requests=tuple(requests) if view.is_gm else (),
        house_rules=tuple(_house_rules(view)) if view.is_gm else (),
        clocks=tuple(tools.clocks_of(view)),
        order=tools.order_of(view),
        awaited=tuple(tools.awaited(view)),
        handouts=tuple(tools.handouts_of(view)),
        other_lists=tools.other_lists(view, lists),
    )


def _house_rules(view: View) -> Iterator[HouseRule]:
    state = view.game.state
    for key, rule in view.campaign.rulebook.house_rules.items():
        value, words = getattr(state.read(rule.part), rule.field), tuple(map(str, rule.choices))
        several = bool(words) and isinstance(value, list)
        annotation = rule.part.model.model_fields[rule.field].annotation
        if words and not several and type(None) in getattr(annotation, "__args__", ()):
            words = tuple(dict.fromkeys((*words, "off")))
        yield HouseRule(
            key=key,
            help=rule.meaning,
            value=rule.shown(state),
            default=rule.default,
            choices=words,
            chosen=tuple(map(str, value)) if several else None,
            is_number=annotation is int,
        )
