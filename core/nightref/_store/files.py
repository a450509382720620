"""Folders that are private, and files that are whole or absent."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from nightref._errors import SetupError
from nightref._store.database import StoreFailure


def make_private(folder: Path) -> None:
    """Create the data folder if need be, and keep everyone else out of it."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = folder.stat().st_mode
        # A folder such as /tmp is everyone's. Our files there are private one by one.
        if mode & 0o077 and not mode & stat.S_ISVTX:
            with suppress(PermissionError):
                folder.chmod(0o700)
    except OSError as error:
        raise SetupError(f"Cannot use {folder} as the data folder: {error.strerror}.") from None


@contextmanager
def whole_file(target: Path) -> Iterator[Path]:
    """An empty, private file to fill. It becomes the target only once it is safely on disk."""
    partial = target.with_name(f"{target.name}.partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(mode=0o600, exist_ok=False)
        yield partial
        _sync(partial, os.O_RDWR)
        partial.replace(target)
        # Not every system can sync a folder.
        with suppress(OSError):
            _sync(target.parent, os.O_RDONLY)
    except OSError as error:
        problem = f"Cannot write {target}: {error.strerror}"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise StoreFailure(problem) from None
        raise SetupError(f"{problem}.") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
