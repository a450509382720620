"""`nightref run`."""

import asyncio
import logging
import os
import signal
from contextlib import closing, suppress

from nightref._bot.bot import Bot
from nightref._bot.config import Config
from nightref._errors import SetupError
from nightref._store import Store

_log = logging.getLogger("nightref")


def serve(config: Config) -> None:
    if not config.networks:
        raise SetupError(
            "There is no network to join. Give a URL, such as 'ircs://irc.example.org/#lodge',"
            " or fill in the configuration that `nightref init` writes."
        )
    logging.basicConfig(
        level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s"
    )
    # Libraries write key stores of their own.
    os.umask(0o077)
    with closing(config.open_database(writer=True)) as database, suppress(KeyboardInterrupt):
        asyncio.run(_serve(config, Store(database)))


async def _serve(config: Config, store: Store) -> None:
    bot = Bot(config, store)
    for stop in (signal.SIGTERM, signal.SIGINT):
        with suppress(NotImplementedError):
            asyncio.get_running_loop().add_signal_handler(stop, bot.stop)
    _log.info("Starting, with the data in %s", config.data)
    await bot.run()
    _log.info("Stopped")
