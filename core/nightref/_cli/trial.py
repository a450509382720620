"""Playing a campaign as its GM, to find out whether it meets a bug."""

import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from nightref._base.errors import Refusal, SetupError
from nightref._engine.runner import Runner
from nightref._rules.catalog import Catalog
from nightref._store import Store
from nightref._store.database import StoreFailure
from nightref._transcript.stage import Stage
from nightref.adapter import Account, Message, plain_text

_LOGIN = "trial"


class BugMet(Refusal):
    """The bug's own words are left out, since they may quote a game's secrets."""

    def __init__(self, deed: str, bug: Exception) -> None:
        frame = traceback.extract_tb(bug.__traceback__)[-1]
        place = f"{Path(*Path(frame.filename).parts[-2:])}:{frame.lineno}"
        kind = type(bug).__name__
        super().__init__("{deed} fails, with {kind} at {place}", deed=deed, kind=kind, place=place)


class _TakenBack(Exception):
    pass


@contextmanager
def blaming(deed: str) -> Iterator[None]:
    try:
        yield
    except (Refusal, SetupError, StoreFailure):
        raise
    except Exception as bug:
        raise BugMet(deed, bug) from None


class Trial:
    """A trial changes the store that it is given. A bug in anything that it does is `BugMet`."""

    def __init__(self, store: Store, catalog: Catalog) -> None:
        self.store = store
        self.stage = stage = Stage(store, catalog)
        stage.networks.update(dict.fromkeys(store.rooms.networks(), stage.cast))
        stage.services.operators = frozenset({_LOGIN})
        self._is_taken_back = False

    def enter(self, room: str, campaign: int) -> None:
        """Have a new room play the campaign."""
        with self._transaction():
            self.store.rooms.play(self.store.rooms.enter(self.stage.network, room).id, campaign)

    def give(self, room: str, command: str) -> Refusal | None:
        """Give the refusal, if the command gets one. Each room has a GM of its own."""
        stage, gm = self.stage, Account(room, "GM", login=_LOGIN)
        run = Runner(stage.services, stage.now)
        with self._watching(f"!{command}", run):
            stage.engine.hear(run, stage.network, Message(gm, room, command, addressed=True))
        if not (run.outcome.letters or run.outcome.questions):
            return Refusal("It gets no answer.")
        # A slow answer is refused only in its letter.
        told = [plain_text(e.parcel.spans) for e in run.outcome.letters if e.parcel.refused]
        return run.outcome.refusal or (Refusal(" ".join(told)) if told else None)

    def fire(self, campaign: int, deed: str) -> None:
        """Fire the earliest of the campaign's timers that are due."""
        run = Runner(self.stage.services, self.stage.now)
        with self._watching(deed, run):
            run.fire(campaign)

    @contextmanager
    def taken_back(self) -> Iterator[None]:
        """Nothing that happens within is kept, and no slow answer is worked out."""
        self._is_taken_back = True
        try:
            with suppress(_TakenBack), self.store.database.transaction(careful=True):
                yield
                raise _TakenBack
        finally:
            self._is_taken_back = False
            self.stage.services.cache.clear()

    def _transaction(self) -> AbstractContextManager[None]:
        database = self.store.database
        return nullcontext() if self._is_taken_back else database.transaction(careful=True)

    @contextmanager
    def _watching(self, deed: str, run: Runner) -> Iterator[None]:
        with blaming(deed):
            with self._transaction():
                yield
                self.store.mail.remove(run.outcome.letters)
            if not self._is_taken_back:
                self.stage.deliver(run)
        bugs, self.stage.bugs = run.outcome.bugs + self.stage.bugs, []
        if bugs:
            raise BugMet(deed, bugs[0])
