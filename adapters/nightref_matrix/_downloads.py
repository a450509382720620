"""Fetching a file from the homeserver, or from where it redirects to."""

import asyncio
import time

import aiohttp
from yarl import URL

from nightref_matrix import _addresses, _limits
from nightref_matrix._client import Client, RequestError, log, network_errors, parse_answer

_REDIRECTS = (301, 302, 303, 307, 308)


class Fetcher:
    """Every room waits while a file is fetched, so each person has only so much time for it."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._spent: dict[str, tuple[float, float]] = {}
        """For each person: when their period began, and the seconds used in it."""

    async def fetch(self, user: str, server: str, media: str, limit: int) -> bytes | None:
        """The first `limit` bytes of a file, or None if it cannot be had."""
        now = time.monotonic()
        since, spent = self._spent.get(user, (now, 0))
        if now - since > _limits.DOWNLOAD_PERIOD:
            since, spent = now, 0
        if spent >= _limits.DOWNLOAD_SECONDS_PER_PERSON:
            log.info("Not fetching a file for %s, who has asked for too many.", user)
            return None
        content = await self._client.if_available(lambda: self._download(server, media, limit))
        self._spent.pop(user, None)
        self._spent[user] = since, spent + max(1, time.monotonic() - now)
        _limits.keep_latest(self._spent, _limits.DOWNLOADERS)
        return content

    async def _download(self, server: str, media: str, limit: int) -> bytes:
        with network_errors():
            async with asyncio.timeout(_limits.DOWNLOAD_SECONDS):
                try:
                    return await self._read(f"client/v1/media/download/{server}/{media}", limit)
                except RequestError as error:
                    if error.code != "M_UNRECOGNIZED":
                        raise
                return await self._read(f"media/v3/download/{server}/{media}", limit)

    async def _read(self, endpoint: str, limit: int) -> bytes:
        client = self._client
        url = URL(f"{client.homeserver}/_matrix/{endpoint}")
        found = await _get(client.http, url, client.authorization, limit)
        public = False
        for _ in range(_limits.REDIRECTS):
            if isinstance(found, bytes):
                break
            public = public or await _addresses.is_on_the_internet(url.host or "")
            await _check_redirect(url, found, public=public)
            url = found
            resolver = _addresses.PublicResolver() if public else None
            async with aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(resolver=resolver)
            ) as without_token:
                found = await _get(without_token, url, {}, limit)
        if not isinstance(found, bytes):
            raise RequestError("it is redirected too often")
        return found


async def _check_redirect(origin: URL, target: URL, *, public: bool) -> None:
    if not target.host or target.scheme not in ("https", origin.scheme):
        log.warning("A download was redirected to an insecure address, and not followed.")
    # aiohttp asks no resolver about a host that is written as a number.
    elif public and not await _addresses.is_only_public(target.host):
        log.warning("A download was redirected to a private address, and not followed.")
    else:
        return
    raise RequestError("its redirect is not safe")


async def _get(
    http: aiohttp.ClientSession, url: URL, headers: dict[str, str], limit: int
) -> bytes | URL:
    async with http.get(url, headers=headers, allow_redirects=False) as response:
        if response.status in _REDIRECTS:
            try:  # a signed address must be passed on to the letter
                return url.join(URL(response.headers.get("Location", ""), encoded=True))
            except ValueError:
                raise RequestError("its redirect is malformed") from None
        try:
            content = await response.content.readexactly(limit)
        except asyncio.IncompleteReadError as shorter:
            content = shorter.partial
        if response.status != 200:
            parse_answer(response, content)
        return content
