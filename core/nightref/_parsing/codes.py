"""The codes that link rooms and join accounts, and the tokens in links to pages and pictures."""

import base64
import hashlib
import re
import secrets

# Twelve of these are 59 bits. None looks like another.
_LETTERS = "23456789ABCDEFGHJKMNPQRSTUVWXYZ"
_GROUP = f"[{_LETTERS}]{{4}}"
# A lookahead, so that a word of four letters before a code does not hide it.
_CODE = re.compile(rf"(?<![A-Z\d])(?=({_GROUP})\W{{0,3}}({_GROUP})\W{{0,3}}({_GROUP}))", re.I)
_MOST_IN_A_POST = 50


def new_code() -> str:
    return "-".join("".join(secrets.choice(_LETTERS) for _ in range(4)) for _ in range(3))


def digest_of(code: str) -> str:
    """What is stored in place of a code."""
    letters = re.sub(r"\W", "", code.upper().removeprefix("CODE "))
    return hashlib.sha256(letters.encode()).hexdigest()


def digests_in(text: str) -> list[str]:
    """The digest of each thing in a text that looks like a code."""
    return list(map(digest_of, map("".join, _CODE.findall(text)[:_MOST_IN_A_POST])))


def new_token() -> str:
    """Letters and digits only, so that no chat client cuts the link short."""
    return base64.b32encode(secrets.token_bytes(20)).decode().lower()
