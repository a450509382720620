"""The `[web]` section of the configuration."""

import re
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


class WebConfig(Model):
    listen: Annotated[str, BeforeValidator(_listen)] = "127.0.0.1:8613"
    public_url: Annotated[str, AfterValidator(_public_url)] | None = None

    @model_validator(mode="after")
    def _links_lead_somewhere(self) -> Self:
        if self.host in _EVERYWHERE and not self.public_url:
            raise ValueError(f"no link can lead to {self.host}, so set public_url too")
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
