"""The `[web]` section of the configuration."""

import re
from ipaddress import ip_address, ip_network
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, model_validator

from nightref.adapter import Model

EXAMPLE = """\
[web]                                       # a live page for each table: see !page
listen = "127.0.0.1:8613"
# public_url = "https://example.org/table"  # behind a reverse proxy: where links lead
"""

_HOST = r"\[[0-9a-fA-F:.]+\]|[A-Za-z0-9._-]+"
_EVERYWHERE = ("0.0.0.0", "::")
_PRIVATE_NETWORKS = [
    *map(ip_network, ("127.0.0.0/8", "10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")),
    *map(ip_network, ("100.64.0.0/10", "169.254.0.0/16", "::1", "fc00::/7", "fe80::/10")),
]
# A machine's bare name, or one that no public resolver answers. A browser reads 0x7f as a number.
_PRIVATE_NAME = re.compile(r"([a-z][\w-]*|.+\.(localhost|local|lan|internal|home\.arpa|onion))\.?")


def _listen(value: object) -> str:
    found = re.fullmatch(rf"(?:({_HOST})?:)?([0-9]{{1,5}})", str(value).strip())
    if not found or not 0 < int(found[2]) < 65536:
        raise ValueError('write an address and a port, such as "127.0.0.1:8613"')
    return f"{found[1] or '127.0.0.1'}:{int(found[2])}"


def _public_url(text: str) -> str:
    url = text.strip().rstrip("/")
    if not re.fullmatch(rf"(?i:https?)://(?:{_HOST})(:[0-9]{{1,5}})?(/[A-Za-z0-9._~-]+)*", url):
        raise ValueError('write a whole address, such as "https://example.org/table"')
    return url


def _is_private(host: str) -> bool:
    """By its spelling alone: what a name leads to here need not be where it leads a player."""
    try:
        address = ip_address(host)
    except ValueError:
        return _PRIVATE_NAME.fullmatch(host) is not None
    return any(address in network for network in _PRIVATE_NETWORKS)


class WebConfig(Model):
    listen: Annotated[str, BeforeValidator(_listen)] = "127.0.0.1:8613"
    public_url: Annotated[str, AfterValidator(_public_url)] | None = None

    @model_validator(mode="after")
    def _links_lead_somewhere_safe(self) -> Self:
        if self.host in _EVERYWHERE and not self.public_url:
            raise ValueError(f"no link can lead to {self.host}, so set public_url too")
        url = urlsplit(self.url)
        if url.scheme == "http" and not _is_private(url.hostname or ""):
            raise ValueError(
                f"links to {self.url} would cross the internet unencrypted, and whoever sees one"
                " can play as its owner. Set public_url to an https:// address, behind a proxy"
                " that has TLS, or to a private one, such as http://192.168.1.20:8613"
            )
        return self

    @property
    def host(self) -> str:
        return self.listen.rpartition(":")[0].strip("[]")

    @property
    def port(self) -> int:
        return int(self.listen.rpartition(":")[2])

    @property
    def url(self) -> str:
        """What every link begins with."""
        return self.public_url or f"http://{self.listen}"

    @property
    def path(self) -> str:
        return urlsplit(self.url).path
