"""Requests to a homeserver, where every failure is raised.

nio's client is not used: it returns errors instead of raising them, and one malformed event can
stop a whole sync.
"""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar
from urllib.parse import quote, urlencode

import aiohttp

from nightref_matrix._json import Json, dict_at, number_at, text_at

log = logging.getLogger("nightref.matrix")

T = TypeVar("T")


class RequestError(Exception):
    """A request failed. The status is 0 if no answer came."""

    def __init__(self, why: str, status: int = 0, body: Json | None = None) -> None:
        super().__init__(why)
        self.status = status
        self.body = body or {}
        self.code = text_at(body, "errcode")

    @property
    def logged_out(self) -> bool:
        return self.code in ("M_UNKNOWN_TOKEN", "M_MISSING_TOKEN")

    @property
    def final(self) -> bool:
        """The homeserver itself refused, and would do so again."""
        return bool(self.code) and 400 <= self.status < 500 and self.status not in (401, 408, 429)


class RateLimited(RequestError):
    """The server asks for a pause."""

    seconds = 5.0


def path(*parts: str) -> str:
    """The path of an endpoint of the client API."""
    return "/_matrix/client/v3/" + "/".join(quote(part, safe="") for part in parts)


class Client:
    """A connection to a homeserver, as one device once it has a token."""

    def __init__(self, homeserver: str) -> None:
        self.homeserver = homeserver
        self.http = aiohttp.ClientSession()
        self.token = ""
        self.user = ""
        self.device = ""

    async def close(self) -> None:
        await self.http.close()

    async def request(
        self,
        method: str,
        endpoint: str,
        body: Json | bytes | None = None,
        *,
        query: dict[str, str] | None = None,
        media_type: str = "application/json",
        seconds: float = 60,
        patient: bool = True,
    ) -> Json:
        """The server's answer; a list comes under "list". A patient request sits out a 429."""
        url = self.homeserver + (f"{endpoint}?{urlencode(query)}" if query else endpoint)
        timeout = aiohttp.ClientTimeout(total=seconds)
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        headers = {**self.authorization, "Content-Type": media_type}
        while True:
            if self.http.closed:
                raise RequestError("this login is over")
            try:
                with network_errors():
                    async with self.http.request(
                        method, url, data=data, headers=headers, timeout=timeout
                    ) as response:
                        return parse_answer(response, await response.read())
            except RateLimited as limit:
                if not patient:
                    raise
                if limit.seconds > 10:
                    log.info("%s asks for a pause of %d s.", self.homeserver, limit.seconds)
                await asyncio.sleep(limit.seconds)

    async def get_or_empty(self, endpoint: str, *, patient: bool = True) -> Json:
        """GET something that may never have been set, or may be gone."""
        try:
            return await self.request("GET", endpoint, patient=patient)
        except RequestError as error:
            if error.code != "M_NOT_FOUND":
                raise
            return {}

    async def upload(self, content: bytes, media_type: str) -> str:
        """Store a file, and give its mxc address."""
        endpoint = "/_matrix/media/v3/upload"
        answer = await self.request("POST", endpoint, content, media_type=media_type, seconds=300)
        return text_at(answer, "content_uri")

    async def if_available(self, fetch: Callable[[], Awaitable[T]]) -> T | None:
        """What `fetch` gives, or None if the fault lies with that one thing. An outage raises."""
        for _ in range(2):
            try:
                return await fetch()
            except RequestError as error:
                if error.final:
                    break
                await self.request("GET", path("account", "whoami"))
        return None

    @property
    def authorization(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}


@contextmanager
def network_errors() -> Iterator[None]:
    # The cause is dropped because aiohttp's errors carry the request's headers.
    try:
        yield
    except TimeoutError:
        raise RequestError("no answer in time") from None
    except (aiohttp.ClientError, OSError, UnicodeError) as error:
        raise RequestError(str(error) or type(error).__name__) from None


def parse_answer(response: aiohttp.ClientResponse, content: bytes) -> Json:
    try:
        parsed = json.loads(content)
    except ValueError:
        parsed = None
    if response.status == 200:
        if isinstance(parsed, dict):
            return parsed
        if isinstance(parsed, list):
            return {"list": parsed}
        raise RequestError("its answer is not JSON", 200)
    body = dict_at(parsed)
    why = f"HTTP {response.status}, {text_at(body, 'error') or response.reason}"
    if response.status != 429:
        raise RequestError(why, response.status, body)
    limit = RateLimited(why, 429, body)
    with suppress(ValueError):
        asked = number_at(body, "retry_after_ms") / 1000
        limit.seconds = max(0.05, asked or int(response.headers.get("Retry-After", "")))
    raise limit
