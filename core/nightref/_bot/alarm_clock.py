"""APScheduler as the alarm clock over the store's timers. It holds nothing that must last."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler

SWEEP_SECONDS = 30


class AlarmClock:
    def __init__(
        self, clock: Callable[[], float], ring: Callable[[], object], sweep: Callable[[], object]
    ) -> None:
        logging.getLogger("apscheduler").setLevel(logging.WARNING)
        self._clock = clock
        self._on_ring = ring
        self._on_sweep = sweep
        self._set_for: float | None = None
        # By default a job that is over a second late is dropped.
        defaults = {"misfire_grace_time": None, "coalesce": True}
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults=defaults)
        # The sweep also catches a jump of the system's clock.
        self._scheduler.add_job(self._sweep, "interval", seconds=SWEEP_SECONDS)
        self._scheduler.start()

    def set(self, due: float | None) -> None:
        """Ring no later than `due`. An early ring finds nothing due, and sets the clock again."""
        if due is None or (self._set_for is not None and self._set_for <= due):
            return
        wait = due - self._clock()
        if wait <= SWEEP_SECONDS + 1:
            self._set_for = due
            moment = datetime.now(UTC) + timedelta(seconds=max(wait, 0))
            # A fresh id each time: a job that replaces itself while it runs can be lost.
            self._scheduler.add_job(self._ring, "date", run_date=moment)

    def stop(self) -> None:
        self._scheduler.shutdown(wait=False)

    # Both are coroutines, because a plain function would run on another thread.
    async def _ring(self) -> None:
        self._set_for = None
        self._on_ring()

    async def _sweep(self) -> None:
        self._on_sweep()
        await self._ring()
