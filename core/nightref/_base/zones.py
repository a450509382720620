"""A stored time zone: a place such as `Europe/London`, or an offset such as `UTC+05:30`."""

import re
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

_OFFSET = re.compile(r"UTC([+-])([01]?[0-9])(?::([0-5][0-9]))?")


def zone_named(name: str) -> tzinfo:
    """The zone, whose `str` is its name. An unknown name raises what `ZoneInfo` does."""
    if match := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] == "+" else -offset, name)
    return ZoneInfo(name)
