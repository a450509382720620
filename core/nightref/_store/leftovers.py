"""The copies of the store that nightref makes for itself. No erasure reaches them, so they go."""

import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

BACKUPS = "backups"
"""The folder, inside the data folder, where a backup goes by default."""
UPGRADE_COPY_DAYS = 30

_PREFIX, _SUFFIX = "nightref-", ".partial"
_LOCK = ".lock"


@contextmanager
def workspace(parent: Path | None = None) -> Iterator[Path]:
    """A private folder, by default in TMPDIR. If its process is killed, a sweep removes it."""
    sweep_partials(parent or Path(tempfile.gettempdir()))
    with tempfile.TemporaryDirectory(_SUFFIX, _PREFIX, parent) as name:
        (lock := Path(name, _LOCK)).touch()
        with _locking(lock):
            yield Path(name)


def sweep_partials(folder: Path) -> None:
    """Remove what killed processes were writing. The folder may be shared with other programs."""
    for path in folder.glob(f"{_PREFIX}*{_SUFFIX}"):
        with suppress(OSError):
            if _is_abandoned(path):
                shutil.rmtree(path)
    _remove_files(folder, f"nightref*.db{_SUFFIX}*")


def sweep_data(data: Path) -> None:
    """Remove the data folder's partial files, and the copies that have had their time."""
    for folder in (data, data / BACKUPS):
        sweep_partials(folder)
    _remove_files(data / BACKUPS, f"*{_SUFFIX}*")
    for path, expires in expiring(data).items():
        if expires <= time.time():
            with suppress(OSError):
                path.unlink()


def sweep(data: Path) -> None:
    """TMPDIR too, where a killed `doctor` or `export` leaves a copy."""
    sweep_data(data)
    with suppress(OSError):
        sweep_partials(Path(tempfile.gettempdir()))


def partials(data: Path) -> list[Path]:
    return sorted([*data.glob(f"nightref*{_SUFFIX}"), *data.glob(f"{BACKUPS}/*{_SUFFIX}")])


def expiring(data: Path) -> dict[Path, float]:
    """The copies that upgrades made and the logs that lost their store, and when each will go."""
    found = {}
    for pattern in ("nightref-format-*.db", "nightref.db-wal.orphaned"):
        for path in sorted(data.glob(pattern)):
            with suppress(OSError):
                found[path] = path.stat().st_mtime + UPGRADE_COPY_DAYS * 86_400
    return found


def _remove_files(folder: Path, pattern: str) -> None:
    """Earlier releases wrote a partial file beside its target, with no lock."""
    for path in folder.glob(pattern):
        with suppress(OSError):
            path.unlink()


def _is_abandoned(folder: Path) -> bool:
    # A new workspace is empty until it is locked.
    if all(path.name == _LOCK for path in folder.iterdir()):
        return False
    with _locking(folder / _LOCK) as locked:
        return locked


@contextmanager
def _locking(path: Path) -> Iterator[bool]:
    """SQLite's lock is portable, and goes with its process. Yield whether it was had."""
    try:
        lock = sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", timeout=0, uri=True)
    except sqlite3.Error:
        yield False
        return
    with closing(lock):
        with suppress(sqlite3.Error):
            lock.executescript("PRAGMA journal_mode = off; BEGIN EXCLUSIVE")
        yield lock.in_transaction
