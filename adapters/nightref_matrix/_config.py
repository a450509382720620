"""A `[matrix.NAME]` section of the configuration."""

import re
from collections.abc import Iterable
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from nightref.adapter import Model, Secret
from nightref_matrix._ids import SERVER_NAME, USER_ID, is_loopback, server_of

EXAMPLE = """\
[matrix.home]
user = "@nightref:example.org"
password = { env = "NIGHTREF_MATRIX_PASSWORD" }  # or "text", or { file = "PATH" }
# token = { file = "matrix-token" }              # instead of a password
# homeserver = "https://matrix.example.org"      # default: found from `user`
# invites_from = ["@me:example.org", "*:example.org"]  # default: operators, and the bot's server
# relay_bots = ["@bridge:example.org"]           # their `<name> text` is heard as that person
"""


def section(name: str) -> str:
    """A section's heading as TOML needs it. A network named after its server has dots."""
    return f"[matrix.{name}]" if re.fullmatch(r"[A-Za-z0-9_-]+", name) else f'[matrix."{name}"]'


def _user_id(text: str) -> str:
    if not USER_ID.fullmatch(text := text.strip()):
        raise ValueError("write a whole Matrix id, such as @name:example.org")
    return text


def _inviter(text: str) -> str:
    if not re.fullmatch(rf"\*|\*:{SERVER_NAME}|{USER_ID.pattern}", text := text.strip()):
        raise ValueError('write "@name:example.org", "*:example.org" or "*"')
    return text


def base_url(text: str) -> str:
    """A homeserver's address in full, with no slash at its end."""
    url = text.strip().rstrip("/")
    if "://" not in url:
        url = f"http://{url}" if is_loopback(f"//{url}") else f"https://{url}"
    parts = urlsplit(url)
    if (
        parts.scheme not in ("http", "https")
        or not re.fullmatch(r"[\w.:\[\]-]+", parts.netloc)
        or parts.port == 0  # reading it checks its range
        or parts.query
        or parts.fragment
    ):
        raise ValueError("write an address such as https://matrix.example.org")
    return url


UserId = Annotated[str, AfterValidator(_user_id)]


class MatrixConfig(Model):
    """One Matrix account for the bot."""

    user: UserId
    """The bot's Matrix id, such as `@nightref:example.org`."""
    homeserver: Annotated[str, AfterValidator(base_url)] | None = None
    """The address of the server's client API. By default it is found from `user`."""
    password: Secret | None = None
    """The account's password. With it the bot logs in again by itself when it must."""
    token: Secret | None = None
    """An access token, instead of a password. No other client may have used it."""
    invites_from: list[Annotated[str, AfterValidator(_inviter)]] | None = None
    """Who may invite the bot: ids, `*:server` or `*`. By default, operators and its own server."""
    relay_bots: list[UserId] = []
    """Bridge users whose `<name> text` or `name: text` is heard as that person's."""

    def welcomes(self, inviter: str, me: str, operators: Iterable[str]) -> bool:
        """Whether the bot joins any room that this person invites it to."""
        allowed = self.invites_from
        if allowed is None:
            allowed = [*operators, f"*:{server_of(me)}"]
        names = {"*", inviter.lower(), f"*:{server_of(inviter).lower()}"}
        return any(name.lower() in names for name in allowed)
