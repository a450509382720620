"""Times that come round again, and how a time is shown."""

from datetime import datetime, time, timedelta
from typing import Annotated

from nightref._base.expectations import Expect, ZoneName, between
from nightref._base.model import Model
from nightref._base.sentences import Sentence
from nightref._base.zones import zone_named

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Repeat(Model):
    """A local time that comes round again. This is a stored format."""

    weekdays: list[Annotated[int, between(0, 6)]]
    """Monday is 0."""
    hour: Annotated[int, between(0, 23)]
    minute: Annotated[int, between(0, 59)]
    zone: ZoneName
    weeks: Annotated[int, between(1, 52)] = 1
    days: Annotated[int, between(1, 366)] = 1

    @property
    def comes_round(self) -> bool:
        if self.days > 1:
            return self.weeks == 1 and len(set(self.weekdays)) == len(WEEKDAYS)
        return bool(self.weekdays)


Repeating = Annotated[Repeat, Expect(lambda repeat, _: repeat.comes_round, "it never comes round")]


def next_occurrence(repeat: Repeat, after: float, previous: float | None = None) -> float:
    """A time that the clocks skip comes that much later. One that they repeat comes first only."""
    zone = zone_named(repeat.zone)
    day = datetime.fromtimestamp(after, zone).date() - timedelta(days=1)
    anchor = None if previous is None else datetime.fromtimestamp(previous, zone).date()
    while True:
        moment = datetime.combine(day, time(repeat.hour, repeat.minute), zone).timestamp()
        days_on = (day - anchor).days if anchor else 0
        weeks_on = (days_on + anchor.weekday()) // 7 if anchor else 0
        in_step = weeks_on % repeat.weeks == 0 and days_on % repeat.days == 0
        if moment > after and day.weekday() in repeat.weekdays and in_step:
            return moment
        day += timedelta(days=1)


def format_time(moment: float, zone: str, *, clock_only: bool = False) -> str:
    """`Friday 5 Nov 2027 19:30 Europe/London`."""
    local = datetime.fromtimestamp(moment, zone_named(zone))
    day = WEEKDAYS[local.weekday()]
    if not clock_only:
        day += f" {local.day} {MONTHS[local.month - 1]} {local.year}"
    return f"{day} {local:%H:%M} {zone}"


def format_repeat(repeat: Repeat) -> str:
    days = "day" if len(repeat.weekdays) == 7 else ", ".join(WEEKDAYS[d] for d in repeat.weekdays)
    if repeat.days > 1:
        words = Sentence("every {count} days", count=repeat.days)
    elif repeat.weeks > 2:
        words = Sentence("every {count} weeks on {days}", count=repeat.weeks, days=days)
    elif repeat.weeks == 2:
        words = Sentence("every other {days}", days=days)
    else:
        words = Sentence("every {days}", days=days)
    return str(words)
