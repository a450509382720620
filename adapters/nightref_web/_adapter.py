"""The web server, as the bot sees it."""

import asyncio

from nightref.adapter import Adapter, Model, Parcel


class WebConfig(Model):
    """The `[web]` section."""

    listen: str = "127.0.0.1:8613"


class WebAdapter(Adapter[WebConfig]):
    """Serves each table's page."""

    Config = WebConfig
    single = True

    async def run(self) -> None:
        await asyncio.Event().wait()

    async def send(self, parcel: Parcel) -> None:
        pass
