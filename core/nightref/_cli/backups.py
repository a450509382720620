"""`nightref backup`, `restore` and `move`. A backup is a SQLite file, whatever the store is."""

import time
from contextlib import closing, suppress
from pathlib import Path

from nightref._base.errors import SetupError
from nightref._features.people.erasing_again import erase_again
from nightref._runtime.config import Config
from nightref._runtime.restored import mark_restored
from nightref._store import Store, sqlite
from nightref._store.campaigns import Heading
from nightref._store.copying import fill_postgres
from nightref._store.database import Database
from nightref._store.erasures import FILE_NAME as ERASURES
from nightref._store.files import make_private, whole_file, writing
from nightref._store.leftovers import BACKUPS, workspace
from nightref._store.migrations import backup_name, current_version, migrate, stored_version


def back_up(config: Config, target: Path | None) -> None:
    with config.open_database(writer=False) as database:
        if target is None:
            target = config.data / BACKUPS
            try:
                make_private(config.data)
                make_private(target)
            except SetupError:
                raise SetupError(
                    f"Cannot write in {config.data}. Name another place: nightref backup FILE"
                ) from None
        if target.is_dir():
            target /= backup_name("backup")
        if target.exists():
            raise SetupError(f"{target} exists already, and I have left it alone.")
        with suppress(OSError):
            # An earlier release may have left a partial file here.
            target.with_name(f"{target.name}.partial").unlink()
        database.back_up(target)
    print(f"Wrote {target}. It holds every campaign, with its secrets.")
    for folder in sorted(config.data.glob("*-[0-9]*/")):
        if folder.is_dir() and any(folder.iterdir()):
            print(f"It does not hold the network's own files, such as keys, in {folder}.")


def restore(config: Config, backup: Path, *, replay: bool = False) -> None:
    if not backup.is_file():
        raise SetupError(f"There is no file {backup}.")
    deleted: list[Heading] = []
    with closing(sqlite.open_to_read(backup)) as source:
        source.verify()

        def write_store(path: Path) -> str:
            """The file appears only when complete, so no bot can start on it unmarked."""
            with whole_file(path) as partial:
                source.back_up(partial)
                with closing(sqlite.SqliteFile(partial)) as copy:
                    copy.prepare_to_write()
                    migrate(copy, None)
                    store = Store(copy)
                    with copy.transaction():
                        missed = store.erasures.missed(config.data)
                        deleted.extend(erase_again(store, config.catalog(), missed, time.time()))
                    store.scrub()
                    mark_restored(store, backup, time.time(), replay=replay)
                    return _contents(copy)

        if config.settings.database:
            make_private(config.data)
            with writing(config.data), workspace(config.data) as folder:
                write_store(path := folder / sqlite.FILE_NAME)
                with closing(sqlite.open_to_read(path)) as marked:
                    print(f"Restored {_into_postgres(config, marked)}.")
        else:
            path = config.data / sqlite.FILE_NAME
            with sqlite.folder_lock(config.data):
                if path.exists():
                    raise SetupError(
                        f"There is a store at {path} already, and I have left it alone. Move it"
                        f" aside, with any {path.name}-wal beside it, and try again."
                    )
                sqlite.clear_logs(path)
                print(f"Restored {write_store(path)} to {path}.")
    if (erasures := config.data / ERASURES).exists():
        print(f"What people have had erased since is erased again, by the list in {erasures}.")
    else:
        print(f"There is no {erasures}, so whatever people have had erased since is back.")
    for heading in deleted:
        print(
            f"#{heading.id} {heading.name} was deleted since, and is back. If that was no accident:"
            f" nightref campaigns delete {heading.id}"
        )
    fate = "obeyed again, with new dice" if replay else "skipped; --replay would obey them again"
    print(f"Commands that a network delivers again from before now will be {fate}.")
    print("At the next start, each room with a running campaign is told that it has gone back.")


def move(config: Config) -> None:
    if not config.settings.database:
        raise SetupError("Name the PostgreSQL database first, as `database` in the configuration.")
    path = config.data / sqlite.FILE_NAME
    with closing(sqlite.open_to_read(path)) as source, sqlite.folder_lock(config.data):
        source.verify()
        print(f"Moved {_into_postgres(config, source)}. {path} is unchanged, and no longer used.")


def _into_postgres(config: Config, source: Database) -> str:
    if stored_version(source) != current_version():
        # A copy is upgraded, so that the original stays as it is.
        make_private(config.data)
        with writing(config.data), workspace(config.data) as folder:
            source.back_up(folder / sqlite.FILE_NAME)
            with sqlite.open_to_write(folder) as upgraded:
                return _into_postgres(config, upgraded)
    with config.open_database(writer=True) as target:
        fill_postgres(source, target)
        return f"{_contents(target)} to PostgreSQL"


def _contents(database: Database) -> str:
    count = len(Store(database).campaigns.headings())
    return f"{count:,} campaign{'' if count == 1 else 's'}"
