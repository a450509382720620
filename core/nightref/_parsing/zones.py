"""Time zones as people name them: `Europe/London`, `new york`, `UTC+2`."""

import re
from functools import cache
from zoneinfo import available_timezones

from nightref._base.sentences import Sentence
from nightref._parsing.time_words import Unclear, lowered
from nightref._parsing.words import fold, nearest, shorten

_REGION = "africa|america|antarctica|arctic|asia|atlantic|australia|europe|indian|pacific"
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-]) ?(\d\d?)(?::?([0-5]\d)|[.,](5|75))?")
ZONE = (
    r"(?:utc|gmt)(?:(?: ?\+ ?| ?-)\d+(?:[:.,]\d+)?)?|\+\d\d:?\d\d"
    rf"|(?:{_REGION}|us|canada|brazil|mexico|chile|etc)/[\w/+-]+"
)
"""What can only be a zone, in lowered text."""

# An abbreviation may stand for several zones, and people write the winter one all year.
# Those in capitals are also words, so they count only when typed so.
_SHORT_NAMES = {
    "America/New_York": "et est edt eastern nyc ny",
    "America/Chicago": "ct cst cdt central",
    "America/Denver": "mt mst mdt mountain",
    "America/Los_Angeles": "pt pst pdt pacific",
    "America/Anchorage": "akst akdt",
    "America/Halifax": "ast adt atlantic",
    "America/St_Johns": "nst ndt",
    "America/Sao_Paulo": "brt brst",
    "America/Argentina/Buenos_Aires": "ART",
    "America/Santiago": "clt clst",
    "America/Bogota": "COT",
    "America/Lima": "PET",
    "UTC": "server zulu",
    "Pacific/Honolulu": "hst",
    "Pacific/Auckland": "nzt nzst nzdt nz",
    "Europe/London": "bst uk british",
    "Europe/Lisbon": "WET WEST",
    "Europe/Berlin": "cet cest mez mesz german",
    "Europe/Athens": "eet eest",
    "Europe/Moscow": "msk мск",
    "Europe/Istanbul": "trt",
    "Africa/Lagos": "WAT",
    "Africa/Maputo": "CAT",
    "Africa/Nairobi": "EAT",
    "Africa/Johannesburg": "sast",
    "Asia/Jerusalem": "idt",
    "Asia/Dubai": "gst",
    "Asia/Karachi": "pkt",
    "Asia/Kolkata": "ist india",
    "Asia/Kathmandu": "npt",
    "Asia/Bangkok": "ict",
    "Asia/Jakarta": "wib",
    "Asia/Singapore": "sgt myt",
    "Asia/Hong_Kong": "hkt",
    "Asia/Manila": "pht",
    "Asia/Seoul": "kst",
    "Asia/Tokyo": "jst japan",
    "Australia/Perth": "awst",
    "Australia/Adelaide": "acst acdt",
    "Australia/Sydney": "aet aest aedt",
}
_LIKELIEST = {short: zone for zone, names in _SHORT_NAMES.items() for short in names.split()}
_ONLY_BEFORE_TIME = ("server", "mountain", "atlantic", "british", "german", "india", "japan")
_CITIES_OF = ("Africa/", "America/", "Asia/", "Australia/", "Europe/", "Pacific/Auckland")
_NOT_ONLY_CITIES = ("center", "north", "south", "west", "act", "oral", "resolute", "virgin")
_ABBREVIATION = re.compile(
    r"(?!REST|TEST|LAST|JUST|MUST|POST|HOST)[A-Z]{1,2}[SD]T\b|(?:[A-Za-z]\.){1,3}[Tt]\b\.?"
)
_SOMEONES_TIME = re.compile(
    r"(?:[A-Z][a-z]+(?:'s)?|your|our|his|her|their) time(?= (?!to |is |for )\w)"
)
_WORDS = re.compile(r"(\w+)(?: (\w+))?(?: (\w+))?")
_TIME = re.compile(r"(?: standard| daylight| summer)? time\b")


def read_zone(text: str) -> str:
    """A zone's proper name, from that name, its city or its offset."""
    low = lowered(text).strip("() .").removesuffix(" time")
    if offset := _OFFSET.fullmatch(low):
        return _offset_name(offset)
    zones = _zones()
    if fold(low) in zones:
        return zones[fold(low)]
    if likeliest := _LIKELIEST.get(low) or _LIKELIEST.get(low.upper()):
        raise Unclear(
            Sentence("{text} is ambiguous as a time zone, so name a city.", text=text), likeliest
        )
    words = low.split()[-4:]
    endings = (fold(" ".join(words[start:])) for start in range(len(words)))
    near = next((ending for ending in endings if ending in zones), None)
    near = near or (nearest(low, zones) if len(low) > 4 else None)
    cause = Sentence(
        'I know no time zone "{text}". Name a city, or an offset such as UTC+2.', text=shorten(text)
    )
    raise Unclear(cause, zones[near] if near else "Europe/London")


def leading_place(text: str) -> tuple[str, str] | None:
    """The words at a text's start that may name a zone, such as `est` or `Paris`, and that zone."""
    low = lowered(text[:60])
    words = _WORDS.match(low)
    for end in (words.end(n) for n in (3, 2, 1) if words and words[n]):
        name, time = low[:end], _TIME.match(low, end)
        zone = _LIKELIEST.get(name) or _LIKELIEST.get(text[:end])
        city = _zones().get(fold(name), "")
        if city.startswith(_CITIES_OF) and name not in _NOT_ONLY_CITIES:
            zone = zone or city
        if zone and (time or name not in _ONLY_BEFORE_TIME) and low[end : end + 1] != "'":
            return text[: time.end() if time else end], zone
    if other := _ABBREVIATION.match(text) or _SOMEONES_TIME.match(text):
        return other[0], _LIKELIEST.get(other[0].replace(".", "").lower(), "Europe/London")
    return None


def is_place(text: str) -> bool:
    place = leading_place(text)
    return place is not None and place[0] == text.rstrip(".")


def is_abbreviation(word: str) -> bool:
    return word.isupper() and (word in _LIKELIEST or word.lower() in _LIKELIEST)


def is_city(text: str) -> bool:
    return fold(lowered(text).removesuffix(" time")) in _zones()


def _offset_name(offset: re.Match[str]) -> str:
    sign, hours = offset[1], int(offset[2])
    minutes = int(offset[3] or {"5": 30, "75": 45}.get(offset[4], 0))
    if hours * 60 + minutes > (14 if sign == "+" else 12) * 60:
        raise Unclear(Sentence("A time zone's offset is from UTC-12 to UTC+14."), f"UTC{sign}2")
    if minutes:
        return f"UTC{sign}{hours:02}:{minutes:02}"
    return f"UTC{sign}{hours}" if hours else "UTC"


@cache
def _zones() -> dict[str, str]:
    names = sorted(available_timezones())
    # Names such as EST and Etc/GMT+2 do not mean what people take them to.
    regions = [name for name in names if "/" in name and not name.startswith("Etc/")]
    cities = {fold(name.rpartition("/")[2]): name for name in reversed(regions)}
    # Canada has zones of these names too.
    cities |= {fold(name[3:]): name for name in regions if re.match("US/(Eas|Cen|Mou|Pac)", name)}
    universal = dict.fromkeys(("utc", "gmt", "z", "etc/utc"), "UTC")
    return cities | {fold(name): name for name in regions} | universal
