"""One connection's output: what goes next, and when the server's pace allows it."""

import asyncio
import math
import time
from collections import deque
from collections.abc import Callable, Hashable

from nightref_irc._config import IrcConfig
from nightref_irc._pacing import Agenda, Priority, TokenBucket
from nightref_irc._server import Server
from nightref_irc._unconfirmed import Unconfirmed

_LONGEST_ECHO_SECONDS = 5
_LULL_LINES = 3
_MOST_SPARE = 30


class Output:
    def __init__(self, config: IrcConfig, server: Server, write: Callable[[str], None]) -> None:
        self.server = server
        echo_seconds = min(_LONGEST_ECHO_SECONDS, config.timeout_seconds / 12)
        self.unconfirmed = Unconfirmed(server, echo_seconds)
        self._write = write
        self._bucket = TokenBucket(config.lines_per_second, config.burst)
        self._jobs: Agenda[Callable[[], None]] = Agenda()
        self._urgent: deque[str] = deque()
        self._spare: deque[str] = deque(maxlen=_MOST_SPARE)
        self._commands: set[str] = set()
        self._probe_queued = False
        self._busy = False
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = 0.0

    @property
    def paced(self) -> bool:
        return self._bucket.limited

    def write(self, line: str) -> None:
        """Send a line now, on credit if need be."""
        if self._bucket.limited:
            self._bucket.spend(self.server.cost(line))
        self._write(line)

    def schedule(
        self, job: Callable[[], None], cause: Hashable, priority: Priority = Priority.SHORT
    ) -> None:
        """Call `job` when it may write a line."""
        self._jobs.add(job, cause, priority)
        self.advance()

    def urgent(self, line: str) -> None:
        """Queue a command ahead of all else, unless it is there already."""
        if line not in self._urgent:
            self._urgent.append(line)
            self.advance()

    def command(self, line: str) -> None:
        """Queue a command that is in no hurry, unless it is there already."""

        def job() -> None:
            self._commands.remove(line)
            self.write(line)

        if line not in self._commands:
            self._commands.add(line)
            self.schedule(job, "commands", Priority.LONG)

    def when_spare(self, line: str) -> None:
        """Queue a line that can be done without. It goes only in a lull."""
        self._spare.append(line)

    def probe(self) -> None:
        """Ask now for a sign of life, which also settles the lines before it."""
        self._probe_queued = False
        if line := self.unconfirmed.probe():
            self.write(line)

    def close(self) -> None:
        self._busy = True
        if self._timer:
            self._timer.cancel()

    def advance(self) -> None:
        """Write all that may go now, and set a timer for the rest."""
        if self._busy:  # a job has scheduled another
            return
        self._busy = True
        try:
            while (wait := self._step()) == 0:
                pass
        finally:
            self._busy = False
        if wait < math.inf:
            self._advance_in(wait)

    def _step(self) -> float:
        """Do one thing and return 0, or return the seconds until there is something to do."""
        if self.unconfirmed.holds_up_a_card:
            self.probe()
        if self._urgent:
            if not (wait := self._bucket.wait(self.server.cost(self._urgent[0]))):
                self.write(self._urgent.popleft())
            return wait
        if self._spare and not self._jobs.length:
            if lull_in := self._bucket.wait(_LULL_LINES):
                return min(lull_in, self._plan_probe())
            self.write(self._spare.popleft())
            return 0
        wait = self._bucket.wait() if self._jobs.length else math.inf
        # With no pace to keep, one probe after all the waiting lines will do.
        if wait or self._bucket.limited:
            probe_in = self._plan_probe()
            if wait or not probe_in:
                return min(wait, probe_in)
        self._jobs.pop()()
        return 0

    def _plan_probe(self) -> float:
        """Send or queue a probe and return 0, or return the seconds until one is due."""
        free = not (self._bucket.limited and self.server.counts_probes)
        lull_in = 0 if free else math.inf if self._jobs.length else self._bucket.wait(_LULL_LINES)
        wait = None if self._probe_queued else self.unconfirmed.probe_in(lull_in)
        if wait == 0 and free:
            self.probe()
        elif wait == 0:
            self._probe_queued = True
            self._jobs.add(self.probe, "probes", Priority.LONG)
        return math.inf if wait is None else wait

    def _advance_in(self, seconds: float) -> None:
        due = time.monotonic() + seconds
        if self._timer:
            if self._timer_due <= due + 0.001:
                return
            self._timer.cancel()
        self._timer_due = due
        self._timer = asyncio.get_running_loop().call_later(seconds, self._on_timer)

    def _on_timer(self) -> None:
        self._timer = None
        self.advance()
