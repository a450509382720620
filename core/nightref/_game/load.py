"""How much of the writer's time each campaign has taken lately."""

from typing import NamedTuple

HALF_LIFE_SECONDS = 300


class Usage(NamedTuple):
    commands: float = 0
    """Timers count too."""
    seconds: float = 0


class Load:
    """Totals that fade, so that they tell of the last few minutes."""

    def __init__(self) -> None:
        self._usage: dict[int, tuple[float, float, float]] = {}
        """The commands and the seconds, as they stood at a time."""

    def add(self, campaign: int, seconds: float, now: float) -> None:
        commands, earlier = self._faded(campaign, now)
        self._usage[campaign] = commands + 1, earlier + seconds, now

    def of(self, campaign: int, now: float) -> Usage:
        return Usage(*self._faded(campaign, now))

    def _faded(self, campaign: int, now: float) -> tuple[float, float]:
        commands, seconds, then = self._usage.get(campaign) or (0, 0, now)
        fade = 0.5 ** ((now - then) / HALF_LIFE_SECONDS) if now > then else 1
        return commands * fade, seconds * fade

    def settled(self, campaign: int, now: float, span: float) -> float:
        """What a campaign's seconds would come to, if it went on as over the latest `span`."""
        share: float = 1 - 0.5 ** (max(span, 60) / HALF_LIFE_SECONDS)
        return self.of(campaign, now).seconds / share

    def forget(self, campaign: int) -> None:
        self._usage.pop(campaign, None)

    def prune(self, now: float) -> None:
        recent = now - 12 * HALF_LIFE_SECONDS
        self._usage = {id: kept for id, kept in self._usage.items() if kept[2] > recent}
