"""The pause and the table's time. Undo never takes them back."""

from nightref._base.expectations import Moment, ZoneName
from nightref._base.model import Model
from nightref._state.parts import LASTING, Part


class Arrangements(Model):
    paused: bool = False
    stopped_at: Moment | None = None
    """When the game's clock stopped, for a pause or because the campaign ended."""
    stopped_for: Moment = 0
    """How far the game's clock is behind, from earlier stops."""
    timezone: ZoneName = "UTC"
    timers_stopped: bool = False
    """Repeating reminders and the game's timers took too long, and wait for `!resume`."""
    fired_at: Moment = 0
    """When a timer last fired. If that lies ahead, the machine's clock has gone back."""

    def game_time(self, now: float) -> float:
        return round((now if self.stopped_at is None else self.stopped_at) - self.stopped_for, 3)

    def real_time(self, game_time: float) -> float | None:
        """When the game's clock will show this time, or None while it stands still."""
        return game_time + self.stopped_for if self.stopped_at is None else None

    def stop_clock(self, now: float) -> None:
        if self.stopped_at is None:
            self.stopped_at = now

    def start_clock(self, now: float) -> None:
        if self.stopped_at is not None and not self.paused:
            self.stopped_for += max(0, now - self.stopped_at)
            self.stopped_at = None


class Offers(Model):
    made: int = 0
    """Numbers calls, asks and requests. It lasts, so that undo never gives a number twice."""


ARRANGEMENTS = Part(f"{LASTING}arrangements", Arrangements)
OFFERS = Part(f"{LASTING}offers", Offers)
