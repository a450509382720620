"""The web server, as the bot sees it."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from nightref.adapter import Adapter, Host, Parcel, SetupError
from nightref_web._config import EXAMPLE, WebConfig

if TYPE_CHECKING:
    from aiohttp.web import Application

    from nightref_web._desk import Desk

_log = logging.getLogger(__name__)


class WebAdapter(Adapter[WebConfig]):
    """Serves each table's live page."""

    Config = WebConfig
    example = EXAMPLE
    takes_files = True
    single = True

    def __init__(self, config: WebConfig, host: Host) -> None:
        super().__init__(config, host)
        self._desk: Desk | None = None

    async def run(self) -> None:
        # Imported late: `nightref init` and every URL on the command line load this class.
        from nightref_web._desk import Desk
        from nightref_web._site import Site

        desk = Desk(self.host)
        async with self._serving(Site(self.config, self.host.pages, desk).application()):
            _log.info("Serving pages on %s", self.config.listen)
            self._desk = desk
            try:
                await asyncio.Event().wait()
            finally:
                self._desk = None

    async def send(self, parcel: Parcel) -> None:
        if self._desk:
            self._desk.deliver(parcel)

    @property
    def connected(self) -> bool:
        return self._desk is not None

    async def diagnose(self) -> str:
        from aiohttp.web import Application

        async with self._serving(Application()):
            return f"can listen on {self.config.listen}, and its links begin {self.config.url}/"

    def page_url(self, token: str) -> str:
        return f"{self.config.url}/{token}"

    @asynccontextmanager
    async def _serving(self, application: "Application") -> AsyncIterator[None]:
        from aiohttp import web

        # Both of aiohttp's logs quote requests, and so tokens.
        silent = logging.Logger("silent")
        silent.disabled = True
        runner = web.AppRunner(
            application,
            access_log=None,
            logger=silent,
            keepalive_timeout=75,
            auto_decompress=False,
            shutdown_timeout=1,
        )
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, self.config.host, self.config.port).start()
            except OSError as error:
                cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
                raise SetupError(
                    f"[web] cannot listen on {self.config.listen}: {cause}."
                    " Stop whatever uses that address, or change `listen`."
                ) from None
            yield
        finally:
            await runner.cleanup()
