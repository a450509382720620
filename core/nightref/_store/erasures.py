"""A list of all that was erased for good, so that a restore can erase it again.

Each line is stored with its erasure, and then copied to a file beside the store. So the lines of
the file that a backup lacks are the erasures that came after it, whatever the clocks said.
"""

import hashlib
import logging
import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from nightref._store import leftovers
from nightref._store.database import Database, StoreFailure, dump
from nightref._store.files import sync_folder
from nightref._store.query import GIVEN
from nightref._store.schema import StoredEntry, StoredErasure

FILE_NAME = "erasures.txt"

Kind = Literal["account", "campaign", "code", "link", "note", "picture", "post", "story"]

_LINE = re.compile(r"^[a-z]+ [0-9a-f]{32} [0-9a-f]{16}$", re.MULTILINE)
"""A subject, and what tells one erasure of it from the next. A crash may have cut a line short."""

_log = logging.getLogger(__name__)


def subject(kind: Kind, *facts: object) -> str:
    """A digest, which names what was erased only to someone who still has the original."""
    return f"{kind} {hashlib.sha256(dump(facts).encode()).hexdigest()[:32]}"


def subject_in(line: str) -> str:
    return line.rpartition(" ")[0]


class Erasures:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._copied: int | None = None
        """The id of the last row that the file is known to have."""
        self._due, self._failing = True, False

    def identity(self, campaign: int) -> tuple[int, int | None]:
        """A later campaign may get the same number, but cannot begin at the same time."""
        return campaign, self._db.value(
            lambda: (
                StoredEntry.select(StoredEntry.time)
                .where(StoredEntry.campaign == campaign)
                .order_by(StoredEntry.position)
                .limit(1)
            )
        )

    def record(self, kind: Kind, *facts: object) -> None:
        self.add([f"{subject(kind, *facts)} {secrets.token_hex(8)}"])

    def add(self, lines: Iterable[str]) -> None:
        self._db.run_many(lambda: StoredErasure.insert(line=GIVEN), [(line,) for line in lines])
        self._due = True

    def missed(self, folder: Path) -> list[str]:
        """The lines of a data folder's file that this store does not have."""
        known = {line for _, line in self._after(0)}
        return [line for line in dict.fromkeys(_read(folder)) if line not in known]

    def copy_out(self) -> None:
        """After a commit, add the new lines to the file. On failure, the next call tries again."""
        if not (self._due and (folder := self._db.folder)):
            return
        try:
            rows = self._after(self._copied or 0)
            known = set(_read(folder)) if self._copied is None else set()
            lines = [line for _, line in rows if line not in known]
            # Even an empty file tells a restore that nothing was erased.
            if lines or self._copied is None:
                _append(folder, lines)
                leftovers.sweep_data(folder)
        except (OSError, StoreFailure) as error:
            if not self._failing:
                _log.error("Cannot add to %s, which a restore needs: %s", folder / FILE_NAME, error)
            self._failing = True
        else:
            self._failing = False
            self._copied, self._due = rows[-1][0] if rows else self._copied or 0, False

    def _after(self, id: int) -> list[tuple[int, str]]:
        return self._db.all(
            lambda: StoredErasure.select().where(StoredErasure.id > id).order_by(StoredErasure.id)
        )


def _read(folder: Path) -> list[str]:
    try:
        return _LINE.findall((folder / FILE_NAME).read_text("ascii", "replace"))
    except FileNotFoundError:
        return []


def _append(folder: Path, lines: list[str]) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(folder / FILE_NAME, "ab", opener=lambda p, flags: os.open(p, flags, 0o600)) as file:
        # The break comes first, to end a line that was cut short.
        file.write("".join(f"\n{line}" for line in lines).encode())
        file.flush()
        os.fsync(file.fileno())
    sync_folder(folder)
