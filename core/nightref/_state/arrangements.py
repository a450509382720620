"""What a table has arranged outside its story: the pause, safety, reminders and game nights."""

from typing import Annotated, Literal

from nightref._base.expectations import LAST_MOMENT, Moment, PlayerId, ZoneName, between
from nightref._base.model import Model
from nightref._parsing.schedules import Repeating
from nightref._state.parts import LASTING, Part


class Reminder(Model):
    number: int
    """As people cite it. A secret one takes none from the table, so two may have the same."""
    player: PlayerId
    text: str
    due: Moment
    calendar: bool
    """If not, `due` is on the game's clock."""
    kind: Literal["table", "private", "fuse"]
    repeat: Repeating | None = None
    every: Annotated[float, between(1, LAST_MOMENT)] | None = None
    """Seconds between repeats on the game's clock."""


class Night(Model):
    start: Moment
    announced: Moment
    """Reminders up to this time have been dealt with."""
    repeat: Repeating | None = None
    answers: dict[PlayerId, Literal["yes", "no", "maybe"]] = {}


class Nudge(Model):
    """How far the chasing of one check, post or turn has gone."""

    called_at: Moment
    nudged_at: Moment | None = None
    reported: bool = False
    quiet_until: Moment = 0


class Arrangements(Model):
    paused: bool = False
    stopped_at: Moment | None = None
    """When the game's clock stopped, for a pause or because the campaign ended."""
    stopped_for: Moment = 0
    """How far the game's clock is behind, from earlier stops."""
    timezone: ZoneName = "UTC"
    relay: bool = False
    recording: bool = False
    """Posts are kept as the story."""
    unrecorded: list[PlayerId] = []
    """Those who have asked that theirs are not."""
    lines: list[str] = []
    veils: list[str] = []
    macros: dict[str, str] = {}
    reminders: dict[int, Reminder] = {}
    reminders_set: int = 0
    """How many the table has set, not counting secret ones."""
    night: Night | None = None
    away: dict[PlayerId, Moment] = {}
    nudges: dict[str, Nudge] = {}
    answered: dict[int, int] = {}
    """For each character, even one since undone, a post has answered the asks up to this number."""
    gms_move: bool = False
    """Everyone has answered an ask, and no GM has posted since."""
    turn_played_at: Moment = 0
    """When a player last posted or rolled in their own turn."""
    silent_since: Moment | None = None
    """Kept only for `idle_after`, and None once the silence has been reported."""
    tipped: list[int] = []
    """The GMs who have been told to type secrets in private."""
    offers_made: int = 0
    """Numbers calls, asks and requests. It is kept here so that undo never gives a number twice."""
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


ARRANGEMENTS = Part(f"{LASTING}arrangements", Arrangements)
