"""`nightref campaigns`: what `!admin` does, for a bot that is stopped."""

import sys
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager

import typer

from nightref._base.errors import Refusal, SetupError
from nightref._base.sentences import Sentence
from nightref._base.spans import Span
from nightref._campaign.campaign import Campaign
from nightref._engine.addressing import Place, letter_to
from nightref._features.admin import choose_campaign, describe_campaign
from nightref._runtime.config import Config
from nightref._store import Store
from nightref._store.campaigns import Heading
from nightref._store.database import Database
from nightref._store.migrations import current_version, stored_version
from nightref._store.rooms import RoomRow


def list_campaigns(config: Config) -> None:
    with _open_to_look(config) as database:
        store = Store(database)
        lines = [describe_campaign(store, heading) for heading in store.campaigns.headings()]
    _print("\n".join(lines) or "No campaigns.")


def end_campaign(config: Config, typed: str) -> None:
    with config.open_database(writer=True) as database, database.transaction():
        store = Store(database)
        heading = _choose(store, typed)
        rooms = Campaign(store, config.catalog(), heading).end(time.time())
        if not rooms:
            raise SetupError(f"{heading.name} has ended already.")
        _notify(store, rooms, Sentence("Whoever hosts me has ended {name}.", name=heading.name))
    _print(f"#{heading.id} {heading.name} has ended. It is kept.")


def delete_campaign(config: Config, typed: str, *, ask: bool = False) -> None:
    # The store is not held meanwhile: PostgreSQL ends a writer's session that falls silent.
    agreed = _ask_first(config, typed) if ask else None
    with config.open_database(writer=True) as database:
        with database.transaction():
            store = Store(database)
            heading = _choose(store, typed)
            if agreed not in (None, heading):
                raise SetupError("The campaigns have changed meanwhile, so nothing is deleted.")
            rooms = store.rooms.playing(heading.id)
            Campaign(store, config.catalog(), heading).delete()
            _notify(
                store, rooms, Sentence("Whoever hosts me has deleted {name}.", name=heading.name)
            )
        store.scrub()
    _print(f"#{heading.id} {heading.name} is deleted for good.")


def _ask_first(config: Config, typed: str) -> Heading:
    with _open_to_look(config) as database:
        heading = _choose(store := Store(database), typed)
        _print(describe_campaign(store, heading))
    if not typer.confirm("Delete it and its log for good, with no undo?"):
        raise SetupError("Nothing is deleted.")
    return heading


def _open_to_look(config: Config) -> AbstractContextManager[Database]:
    """Only a writer can upgrade an older store."""
    with config.open_database(writer=False) as database:
        is_current = stored_version(database) == current_version()
    return config.open_database(writer=not is_current)


def _choose(store: Store, typed: str) -> Heading:
    try:
        return choose_campaign(store, typed)
    except Refusal as refusal:
        raise SetupError(str(refusal)) from None


def _notify(store: Store, rooms: Iterable[RoomRow], news: Sentence) -> None:
    """The rooms hear the news when the bot next starts."""
    spans = [Span(str(news))]
    for room in rooms:
        store.mail.queue(letter_to(Place(room.network, room.key, None), spans, time.time()))


def _print(text: str) -> None:
    # A campaign's name may hold letters that the locale lacks.
    sys.stdout.buffer.write(f"{text}\n".encode())
    sys.stdout.buffer.flush()
