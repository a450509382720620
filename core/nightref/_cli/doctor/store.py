"""Whether a bot could open the store, and play from it."""

import json
import re
from contextlib import ExitStack, closing

from pydantic import SecretStr

from nightref._base.errors import SetupError
from nightref._base.zones import zone_named
from nightref._cli.doctor import folder
from nightref._cli.doctor.networks import Known
from nightref._cli.doctor.playing import check_campaigns
from nightref._cli.doctor.report import Report
from nightref._cli.trial import Trial
from nightref._runtime.config import TERMINAL, Config
from nightref._store import Store, checking, sqlite
from nightref._store.campaigns import Heading
from nightref._store.copying import check_moved, upgraded_copy
from nightref._store.database import Database, NoStore, StoreFailure
from nightref._store.migrations import current_version, stored_version


def check_postgres(url: SecretStr) -> bool:
    """Raise what would keep a bot from writing. Say whether one is running on this store."""
    from nightref._store import postgres, postgres_session

    try:
        return postgres.check_for_writer(postgres_session.ServerAddress(url))
    except StoreFailure as failure:
        raise SetupError(f"{failure}. Check the server, and `database`.") from None


def check(report: Report, config: Config) -> Known:
    with ExitStack() as stack:
        try:
            database = stack.enter_context(config.open_database(writer=False))
        except NoStore:
            if config.settings.database:
                check_moved(config.data, None)
            report.ok("store", "there is none yet; `nightref run` makes it")
            return {}
        if config.settings.database:
            check_moved(config.data, database)
        version = stored_version(database)
        report.ok("store", f"{database.name}: format {version}, {database.verify()}")
        store = Store(_copy(stack, database))
        if version != current_version():
            size = checking.size(store.database)
            # For the backup, and for the upgrade's own transaction.
            folder.require_space(config.data, 2 * size if database.is_sqlite else size)
            report.ok("store", "`nightref run` will back it up, then upgrade it")
        if faults := list(checking.structural_faults(store.database)):
            raise SetupError(f"{'. '.join(faults)}. Restore a backup.")
        ids = store.rooms.recognise([network.identity for network in config.networks])
        known = {place: (id, store.rooms.all_memories(id)) for place, id in ids.items()}
        if config.settings.database:
            with report.checking("SQLite store"):
                _check_leftover(report, config, store)
        orphans = _check_orphans(report, store, set(ids.values())) if config.networks else set()
        _check_records(report, config, store)
        playable = check_campaigns(report, config, store) - orphans
        report.ok("campaigns", f"{len(playable):,} can be played")
        return known


def _copy(stack: ExitStack, database: Database) -> Database:
    try:
        return stack.enter_context(upgraded_copy(database))
    except SetupError:
        raise
    except StoreFailure as failure:
        raise SetupError(
            f"It is checked on a copy, which could not be made. {failure}."
            " If the disk is full, name another in TMPDIR."
        ) from None
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise SetupError(f"It cannot be copied or upgraded: {cause}. Restore a backup.") from None


def _check_leftover(report: Report, config: Config, store: Store) -> None:
    """A bot may have been started on the database before `nightref move` was run."""
    path = config.data / sqlite.FILE_NAME
    if not path.exists():
        return
    if not store.campaigns.headings():
        with closing(sqlite.open_to_read(path)) as old:
            if checking.has_campaigns(old):
                raise SetupError(
                    f"{path} has campaigns, and the PostgreSQL database has none. Name a new"
                    " database and run `nightref move`, or else put that file elsewhere."
                )
    report.note(
        "SQLite store",
        f"{path} is not used while `database` is set. No erasure reaches it, so delete it.",
    )


def _check_orphans(report: Report, store: Store, configured: set[int]) -> set[int]:
    """Find the campaigns whose rooms are all on networks that the bot would not join."""
    networks = store.rooms.networks()
    served = configured | {id for id, (kind, _, _) in networks.items() if kind == TERMINAL}
    orphans: dict[tuple[int, bool], list[Heading]] = {}
    for campaign in store.campaigns.headings():
        running = store.rooms.playing(campaign.id)
        rooms = running or store.rooms.keeping(campaign.id)
        if rooms and not any(room.network in served for room in rooms):
            orphans.setdefault((rooms[0].network, bool(running)), []).append(campaign)
    for (network, is_running), campaigns in orphans.items():
        names = [f"#{campaign.id} {campaign.name}" for campaign in campaigns]
        kind, name, address = networks[network]
        subject = f"stored network {kind}.{name}"
        listed = ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if names[5:] else "")
        key = name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name)
        advice = (
            f"No section has its name{f' or its address, {address}' if address else ''}."
            f" If it has moved, call its section [{kind}.{key}] again."
        )
        if is_running:
            report.fail(
                subject,
                f"{listed} cannot be played. {advice}"
                " If it has gone, use `nightref campaigns end ID`.",
            )
        else:
            report.note(subject, f"{listed} cannot be resumed. {advice}")
    return {campaign.id for campaigns in orphans.values() for campaign in campaigns}


def _check_records(report: Report, config: Config, store: Store) -> None:
    """Check what is stored apart from the campaigns."""
    if count := store.mail.unreadable():
        report.fail(
            "outbox",
            f"Waiting answers that cannot be read, and will never be sent: {count:,}."
            " The bot plays on, and drops them after a week.",
        )
    services, count = Trial(store, config.catalog()).stage.services, 0
    for person in checking.people_with_profiles(store.database):
        try:
            zone_named(services.profile(person).timezone or "UTC")
        except (ValueError, KeyError):
            count += 1
    if count:
        report.fail(
            "people",
            f"Saved macros or time zones that cannot be read: {count:,}. Restore a backup.",
        )
    if count := checking.unreadable_roll_records(store.database):
        report.fail("rolls", f"Records of rolls that cannot be read: {count:,}. Restore a backup.")
