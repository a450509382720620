"""Printing what the doctor finds."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from nightref._base.errors import Refusal, SetupError
from nightref._store.database import StoreFailure


class Report(logging.Handler):
    """The findings. Also a log handler, since the catalog only logs a broken plugin."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.failures: list[str] = []

    def ok(self, subject: str, text: str) -> None:
        print(f"ok    {subject}: {text}", flush=True)

    def note(self, subject: str, text: str) -> None:
        """Report something that stops nothing, but may not be what the operator meant."""
        print(f"note  {subject}: {text}", flush=True)

    def fail(self, subject: str, text: object) -> None:
        # Several checks can meet the same fault.
        if (line := f"FAIL  {subject}: {text}") not in self.failures:
            self.failures.append(line)
            print(line, flush=True)

    @contextmanager
    def checking(self, subject: str) -> Iterator[None]:
        """A check that raises has failed, and the others go on."""
        try:
            yield
        except (SetupError, Refusal) as error:
            self.fail(subject, error)
        except StoreFailure as error:
            self.fail(subject, f"{error}.")
        except OSError as error:
            self.fail(subject, f"Cannot use {error.filename or 'it'}: {error.strerror or error}.")
        except Exception as error:
            self.fail(subject, f"{error!r}. That is a bug: please report it.")

    def emit(self, record: logging.LogRecord) -> None:
        cause = f": {record.exc_info[1]!r}" if record.exc_info else ""
        self.fail("plugin", f"{record.getMessage()}{cause}. Upgrade or uninstall it.")
