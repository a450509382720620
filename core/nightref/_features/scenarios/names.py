"""Which scenario a name means. No refusal names a campaign, since a room will hear it."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from nightref._base.errors import Refusal
from nightref._base.messages import Message
from nightref._engine.hooks import SlowReading, Work
from nightref._features.scenarios.library import Library
from nightref._features.scenarios.preparation import Built
from nightref._game.services import Services
from nightref._parsing.names import is_whole, named
from nightref._parsing.words import clean, fold, listed, nearest, shorten
from nightref._store.campaigns import Heading

ORIGINAL = "original"
"""After a name: the file, and not a campaign that was started from it."""

Source = Built | Heading | Path
"""A file that was sent in private, a campaign, or a file on disk."""


def campaigns_run_by(services: Services, person: int) -> list[Heading]:
    """Running or ended, the latest first."""
    store = services.store.campaigns
    ids = sorted(store.ever_run_by(person), reverse=True)
    return [heading for id in ids if (heading := store.heading(id))]


def find_scenario(
    services: Services, typed: str, person: int, here: int | None, now: float
) -> Source:
    """Of several with one name: an upload, this room's campaign, the latest one, then a file."""
    files = {each.title: each.path for each in services.of(Library).listed()}
    own = sorted(campaigns_run_by(services, person), key=lambda heading: heading.id != here)
    held = services.of(Library).held_for(person, now)
    sources: list[tuple[str, Source]] = [(held.scenario.title, held)] if held else []
    sources += [*((heading.name, heading) for heading in own), *files.items()]
    name, _, last = typed.rpartition(" ")
    if fold(last) == ORIGINAL and name and not any(is_whole(typed, n) for n, _ in sources):
        typed, sources = name, list(files.items())
    typed = typed.strip('" ')
    if numbered := [heading for heading in own if typed == f"#{heading.id}"]:
        return numbered[0]
    by_name: dict[str, Source] = {}
    for name, source in sources:
        by_name.setdefault(fold(name), source)
    by_stem = {fold(path.stem): path for path in files.values()}
    found = named(typed, by_name) if typed else []
    if fold(typed) in by_name | by_stem:
        return (by_stem | by_name)[fold(typed)]
    # "The Lodge 2" is only "The Lodge" again, so a part of that name is no doubt.
    found = [name for name in found if re.sub(r" \d+$", "", name) not in set(found) - {name}]
    if len(found) == 1:
        return by_name[found[0]]
    raise _not_found(typed, list(files), several=bool(found))


def slow_reading() -> SlowReading:
    """For `!scenario list` and `!scenario start`."""
    return SlowReading(r"\bscenario(?:s\b|\W+li|\W+st\w*(.*))", _works)


def _works(services: Services, network: int, message: Message, found: re.Match[str]) -> list[Work]:
    person = services.store.people.person_with(network, message.sender.id)
    room = services.store.rooms.find(network, message.room) if message.room else None
    name = clean(found[1] or "")
    return [partial(_read_ahead, services, name, person or 0, room.campaign if room else None)]


def _read_ahead(services: Services, name: str, person: int, here: int | None) -> None:
    with suppress(Refusal):
        found = find_scenario(services, name, person, here, 0)
        if isinstance(found, Path):
            services.of(Library).read_ahead(found)
        elif isinstance(found, Heading) and (source := services.campaign(found.id, to_read=True)):
            services.of(Library).preparation_of(source)


def _not_found(typed: str, titles: list[str], *, several: bool) -> Refusal:
    if several:
        return Refusal(f'Several scenarios fit "{shorten(typed)}". See !scenario list')
    problem = f'You have no scenario "{shorten(typed)}".' if typed else "Say which scenario."
    if near := nearest(typed, titles):
        return Refusal(f"{problem} Did you mean: !scenario start {near}")
    choices = f" Choose from {listed(titles[:8], 'or')}, or a campaign of yours." if titles else ""
    return Refusal(f"{problem}{choices} See !scenario list")
