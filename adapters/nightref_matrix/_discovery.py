"""Finding an account's homeserver."""

import re

from yarl import URL

from nightref.adapter import SetupError
from nightref_matrix._addresses import is_on_the_internet
from nightref_matrix._client import Client, RequestError, network_errors
from nightref_matrix._config import MatrixConfig, base_url
from nightref_matrix._ids import is_loopback, server_of
from nightref_matrix._json import text_at

_USUAL_LOCAL_PORT = 8008


async def find_homeserver(config: MatrixConfig) -> str:
    """The configured address, or else the one that the server's name publishes."""
    if config.homeserver:
        await _refuse_plain_http(URL(config.homeserver))
        return config.homeserver
    name = server_of(config.user)
    host = re.sub(r":\d+$", "", name)
    if local := is_loopback(f"//{name}"):
        site = itself = f"http://{name}" if host != name else f"http://{name}:{_USUAL_LOCAL_PORT}"
    else:
        site, itself = f"https://{host}", f"https://{name}"
    client = Client(site)
    try:
        answer = await client.request("GET", "/.well-known/matrix/client", seconds=15)
    except RequestError as error:
        # A site that is only down for now must not be mistaken for the homeserver.
        if not 200 <= error.status < 500 and site == itself:
            raise RequestError(f"{site} does not say where its homeserver is: {error}") from None
        return itself
    finally:
        await client.close()
    if not (published := text_at(answer, "m.homeserver", "base_url")):
        return itself
    try:
        url = base_url(published)
    except ValueError:
        url = ""
    if local:
        # Unless it is told otherwise, a local Synapse publishes an https address that is not real.
        return url if url.startswith("http://") and is_loopback(url) else itself
    if not url.startswith("https://"):
        raise SetupError(f"{site} names no https homeserver. Set `homeserver` yourself.")
    return url


async def _refuse_plain_http(url: URL) -> None:
    with network_errors():
        exposed = url.scheme == "http" and await is_on_the_internet(url.host or "")
    if exposed:
        raise SetupError(
            f"The login would cross the internet unencrypted. Make `homeserver` https, not {url}"
        )
