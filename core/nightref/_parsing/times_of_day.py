"""Times of day as people write them: `19:30`, `7.30pm`, `19h30`, `noon`, `half past 7pm`."""

import re
from datetime import time

from nightref._base.sentences import Sentence
from nightref._parsing.time_words import NUMBER_WORD, Unclear, lowered, whole_number
from nightref._parsing.words import shorten

_HALF_DAY = r"(?: ?[ap]\.? ?m\b\.?|[ap]\b)"
_OFF_THE_HOUR = r"(?:half past|(?:a )?quarter (?:past|to)) "
_HOUR = rf"(?:\d\d?|{NUMBER_WORD})"
_NAMED = r"(?:12 ?)?(?:noon|midday|midnight)"
CLOCK = (
    rf"(?:{_OFF_THE_HOUR})?(?:{_NAMED}|{_HOUR}(?:[:. ]?\d\d(?::00)?)?(?: o'?clock)?{_HALF_DAY})"
    r"|\d\d?(?::\d\d(?::00(?:\.0+)?)?|(?<!2[4-9])(?<![3-9]\d)\.\d\d)(?:h| ?hrs| uhr)?"
    r"|\d\d?h\d\d|\d\d? uhr|\d{4} ?hrs"
)
"""What can only be a time of day, in lowered text."""
BARE_HOUR = rf"\d{{4}}|\d\d?h|(?:{_OFF_THE_HOUR})?{_HOUR}(?: o'?clock)?"
"""What is a time of day where one is expected."""

_PARTS = re.compile(
    rf"(?P<off>{_OFF_THE_HOUR})?(?:(?P<named>{_NAMED})"
    rf"|(?P<hour>\d\d??|{NUMBER_WORD})(?:[:.h ]?(?P<minute>\d\d))?(?::00(?:\.0+)?)?"
    rf"(?P<full>h| ?hrs| uhr)?(?: o'?clock)?(?P<half>{_HALF_DAY})?)"
)
_SMALL_HOURS = 6


def read_clock(text: str, part_of_day: str = "", *, bare: bool = False) -> time:
    """`part_of_day` may stand in for am or pm. With `bare`, a lone `7` is 07:00."""
    parts = _PARTS.fullmatch(lowered(text))
    unreadable = Unclear(Sentence('"{text}" is not a time of day.', text=shorten(text)), "19:30")
    if not parts:
        raise unreadable
    if parts["named"]:
        hour, half = 12, "a" if "night" in parts["named"] else "p"
    else:
        hour, half = whole_number(parts["hour"]), (parts["half"] or "").strip()[:1]
    minute = int(parts["minute"] or 0)
    if minute > 59 or hour > 23 or (half == "a" and hour > 12) or (half == "p" and hour == 0):
        raise unreadable
    if not half and 1 <= hour <= 12 and not parts["hour"].startswith("0"):
        half = _half_of(part_of_day, hour)
        if not (half or bare or parts["minute"] or parts["full"]):
            better = f"{parts['off'] or ''}{hour}pm"
            raise Unclear(
                Sentence('"{text}" is ambiguous as a time: say am or pm.', text=text), better
            )
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    clock = f"{hour:02}:{minute:02}"
    if part_of_day == "morning" and hour >= 12:
        raise Unclear(Sentence("{time} is not in the morning.", time=clock), "9am")
    if part_of_day == "afternoon" and hour < 12:
        raise Unclear(Sentence("{time} is not in the afternoon.", time=clock), "5pm")
    if part_of_day == "evening" and hour < 12:
        raise Unclear(Sentence("{time} is not in the evening.", time=clock), "5pm")
    if off := parts["off"]:
        minute += 30 if "half" in off else 15 if "past" in off else -15
    return time(*divmod((hour * 60 + minute) % 1440, 60))


def _half_of(part_of_day: str, hour: int) -> str:
    if part_of_day == "night":
        return "a" if hour % 12 < _SMALL_HOURS else "p"
    return {"": "", "morning": "a"}.get(part_of_day, "p")
