"""Whether the bot can write in its data folder."""

import os
import shutil
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from nightref._base.errors import SetupError
from nightref._cli.doctor.report import Report
from nightref._store import leftovers
from nightref._store.sqlite import FILE_NAME, LOCK_NAME

LOW_DISK_BYTES = 50_000_000


def check(folder: Path) -> str:
    nearest = _nearest(folder)
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        raise SetupError(f"Cannot write in {nearest}. Run as its owner, or set `data` to another.")
    if nearest == folder:
        for path in _written(folder):
            if not _usable(path, folder.stat()):
                raise SetupError(
                    f"The bot cannot read and write {path}. Give it the owner of {folder},"
                    " and let the owner write."
                )
    return f"{folder}, with {require_space(folder) / 1e9:,.1f} GB free"


def list_copies(report: Report, folder: Path) -> None:
    """Note the copies of the store, which may still hold what has been erased since."""
    for path, expires in leftovers.expiring(folder).items():
        day = time.strftime("%Y-%m-%d", time.gmtime(expires))
        report.note("copy", f"{path} holds what was erased since. The bot deletes it on {day}.")
    for path in leftovers.partials(folder):
        report.note(
            "copy", f"{path} is unfinished. The bot deletes it, unless it is being written."
        )


def require_space(folder: Path, extra: int = 0) -> int:
    """The free bytes, if they are enough."""
    free = shutil.disk_usage(_nearest(folder)).free
    if free < LOW_DISK_BYTES + extra:
        raise SetupError(
            f"The disk of {folder} has only {free / 1e6:,.0f} MB free."
            f" Make room for {(LOW_DISK_BYTES + extra) / 1e6:,.0f} MB."
        )
    return free


def _nearest(folder: Path) -> Path:
    # A link that leads nowhere counts, since no folder can be made in its place.
    return next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))


def _written(folder: Path) -> Iterator[Path]:
    """The store's files, and each network's folder with all that is in it."""
    for name in (FILE_NAME, f"{FILE_NAME}-wal", f"{FILE_NAME}-shm", LOCK_NAME):
        if (folder / name).exists():
            yield folder / name
    for network in folder.glob("*-[0-9]*"):
        if network.is_dir() and network.name.rpartition("-")[2].isdecimal():
            yield network
            yield from network.rglob("*")


def _usable(path: Path, folder: os.stat_result) -> bool:
    needed = os.R_OK | os.W_OK | (os.X_OK if path.is_dir() else 0)
    try:
        facts = path.stat()
    except FileNotFoundError:
        # A running bot has just removed it.
        return True
    if not os.access(path, needed):
        return False
    if folder.st_uid == 0 or folder.st_mode & stat.S_ISVTX or os.geteuid() != 0:
        return True
    # Root may do anything, but the bot will run as the folder's owner.
    shift = 6 if facts.st_uid == folder.st_uid else 3 if facts.st_gid == folder.st_gid else 0
    return facts.st_mode >> shift & needed == needed
