"""Folders that are private, and files that are whole or absent."""

import errno
import os
import shutil
import stat
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from nightref._base.errors import SetupError
from nightref._store.database import DiskFull, StoreFailure
from nightref._store.leftovers import workspace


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
    with writing(target), workspace(target.parent) as folder:
        (partial := folder / "file").touch(mode=0o600)
        yield partial
        _sync(partial, os.O_RDWR)
        partial.replace(target)
        sync_folder(target.parent)


@contextmanager
def writing(target: object) -> Iterator[None]:
    """Turn the system's errors into one line."""
    try:
        yield
    except OSError as error:
        problem = f"Cannot write {target}: {error.strerror}"
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFull(problem) from None
        raise SetupError(f"{problem}.") from None


@contextmanager
def temporary_folder() -> Iterator[Path]:
    """A private folder, for a copy of the store."""
    with ExitStack() as stack:
        try:
            folder = stack.enter_context(workspace())
        except OSError:
            raise SetupError("No temporary folder can be written. Name one in TMPDIR.") from None
        yield folder


def sync_folder(folder: Path) -> None:
    # Not every system can sync a folder.
    with suppress(OSError):
        _sync(folder, os.O_RDONLY)


def fingerprint(path: Path) -> str:
    """Text that changes whenever the file does."""
    facts = path.stat()
    return f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def copy_unchanging(files: Sequence[Path], folder: Path) -> None:
    """Copy those of the files that exist, as of one moment."""

    def look() -> dict[Path, str]:
        return {file: fingerprint(file) for file in files if file.exists()}

    try:
        before = look()
        for file in before:
            shutil.copyfile(file, folder / file.name)
        if look() != before:
            raise StoreFailure(f"{files[0]} changed while it was being copied. Try again")
    except OSError as error:
        raise StoreFailure(f"Cannot copy {files[0]} to {folder} to read it: {error}") from None


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
        if sys.platform == "darwin":
            import fcntl

            # On macOS, fsync stops at the drive's cache. Network disks may refuse this.
            with suppress(OSError):
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)
