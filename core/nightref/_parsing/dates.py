"""Days as people write them: `friday`, `mon-fri`, `5 March`, `the 29th`, `29.11.`, `2027-03-05`."""

import re
from calendar import monthrange
from datetime import date, timedelta

from nightref._base.sentences import Sentence
from nightref._parsing.schedules import MONTHS, WEEKDAYS
from nightref._parsing.time_words import Unclear

WEEKDAY = r"(?:mon|tues?|wed(?:nes|s)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?\b"
_THROUGH = r" ?- ?| to | through "
DAYS = rf"{WEEKDAY}(?:(?:,? (?:and|&) (?:every )?|{_THROUGH}|[,/+&] ?| ){WEEKDAY}){{0,6}}"
MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])"
)
ORDINAL = r"(?:the )?\d\d?(?:st|nd|rd|th)"
NEAR_DAY = r"today|yesterday|(?:(?:the )?day after )?(?:(?:to|2)mm?orr?ow?|tomoz|tmrw?|tmw)"
_NUMBER = r"(?:the )?\d\d?(?:st|nd|rd|th)?(?!\d|[:.]\d| ?[ap]\.?m\b)"
DATE = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?"
    rf"|(?:{_NUMBER}(?: of |\. ?|[ -])?{MONTH}|{MONTH}\.? ?{_NUMBER})(?:(?:\.?,? |-)\d{{4}}\b)?"
    r"|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d\d?/\d\d?"
    r"|\d\d?\.(?:0?[1-9]|1[0-2])\.(?: 20\d\d\b)?|\d\d?\.(?:0[1-9]|1[0-2])"
)

_RECENT = timedelta(days=30)


def read_weekdays(low: str) -> list[int]:
    """Every day of the week that the text names. Monday is 0."""
    days: set[int] = set()
    for first, last in re.findall(rf"\b({WEEKDAY})(?:(?:{_THROUGH})({WEEKDAY}))?", low):
        start, end = _weekday(first), _weekday(last or first)
        days.update((start + n) % 7 for n in range((end - start) % 7 + 1))
    return sorted(days)


def read_date(low: str, today: date) -> date:
    """The day for a text that `DATE`, `ORDINAL` or `NEAR_DAY` matches."""
    digits = re.findall(r"\d+", low)
    if re.fullmatch(NEAR_DAY, low):
        ahead = 2 if "after" in low else -1 if "yesterday" in low else 0 if "today" in low else 1
        return today + timedelta(days=ahead)
    numbers = [int(each) for each in digits]
    try:
        if month := re.search(MONTH, low):
            return _in_year(today, MONTHS.index(month[0][:3].title()) + 1, *numbers)
        if len(numbers) == 1:
            return _next_with_day(numbers[0], today)
        if len(digits[0]) == 4:
            return date(*numbers)
        first, second, *year = numbers
        if first != second and 1 <= first <= 12 and 1 <= second <= 12:
            written = " ".join([str(first), MONTHS[second - 1], *(str(_full(y)) for y in year)])
            raise Unclear(
                Sentence('"{text}" is ambiguous as a date: day or month first?', text=low), written
            )
        return _in_year(today, min(first, second), max(first, second), *map(_full, year))
    except ValueError:
        raise Unclear(
            Sentence('There is no such date as "{text}".', text=low), str(today + timedelta(days=1))
        ) from None


def _weekday(word: str) -> int:
    return [name[:3].lower() for name in WEEKDAYS].index(word[:3])


def _full(year: int) -> int:
    return year + 2000 if year < 100 else year


def _in_year(today: date, month: int, day: int, year: int | None = None) -> date:
    if year is None:
        # A day just gone is a slip, not a plan for next year.
        recently = today - _RECENT
        year = recently.year + ((month, day) < (recently.month, recently.day))
    return date(year, month, day)


def _next_with_day(day: int, today: date) -> date:
    year, month = today.year, today.month
    if day < today.day or day > monthrange(year, month)[1]:
        year, month = year + month // 12, month % 12 + 1
    return date(year, month, day)
