"""Reading JSON that anyone may have written. A value of the wrong type reads as an empty one."""

import base64
import re
from typing import Any

from nightref_matrix import _limits

Json = dict[str, Any]

# JSON can spell these, but a database cannot store them.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def value_at(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *path: str) -> str:
    found = value_at(value, *path)
    return _UNSTORABLE.sub("\ufffd", found) if isinstance(found, str) else ""


def id_at(value: object, *path: str) -> str:
    found = text_at(value, *path)
    return found if len(found) <= _limits.ID_CHARACTERS else ""


def number_at(value: object, *path: str) -> float:
    found = value_at(value, *path)
    return found if isinstance(found, int | float) else 0


def dict_at(value: object, *path: str) -> Json:
    found = value_at(value, *path)
    return found if isinstance(found, dict) else {}


def list_at(value: object, *path: str) -> list[Any]:
    found = value_at(value, *path)
    return found if isinstance(found, list) else []


def sent_at(event: Json) -> float:
    """When an event was sent, in seconds since the epoch."""
    return number_at(event, "origin_server_ts") / 1000


def unpadded_base64(data: bytes) -> str:
    return base64.b64encode(data).decode().rstrip("=")
