"""The life of a `nightref run` process: wait for the store, play, and if deposed wait again."""

import asyncio
import linecache
import logging
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from importlib.metadata import version

from nightref._base.errors import Refusal
from nightref._runtime.bot import Bot
from nightref._runtime.config import Config
from nightref._store import Store
from nightref._store.copying import check_moved
from nightref._store.database import Damaged, Database, Deposed, StoreFailure
from nightref._store.files import make_private

_RETRY_SECONDS = 1

_log = logging.getLogger(__name__)


class Service:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.bot: Bot | None = None
        self.role = "starting"
        """`starting`, `waiting` for the store, `standby`, or `playing`."""
        self._stopping = False
        self._started = False
        self._task: asyncio.Task[None] | None = None

    def stop(self) -> None:
        self._stopping = True
        if self.bot:
            self.bot.stop()
        elif self._task:
            self._task.cancel()

    async def run(self) -> None:
        make_private(self.config.data)
        async with AsyncExitStack() as stack:
            if self.config.settings.health:
                from nightref._runtime.health import serve_health

                await stack.enter_async_context(
                    serve_health(self.config.settings.health, lambda: (self.role, self.bot))
                )
            self._task = asyncio.create_task(self._serve())
            with suppress(asyncio.CancelledError):
                await self._task

    async def _serve(self) -> None:
        trouble = ""
        while not self._stopping:
            try:
                return await self._play_when_free()
            except Deposed:
                _log.warning("Another nightref has taken over, so this one has left the networks")
            except Damaged:
                raise
            except StoreFailure as failure:
                if str(failure) != trouble:
                    _log.error("Waiting for the store. %s", failure)
                self.role, trouble = "waiting", str(failure)
                await asyncio.sleep(_RETRY_SECONDS)
        return None

    async def _play_when_free(self) -> None:
        config = self.config
        if config.settings.database is None:
            with config.open_database(writer=True) as database, self._playing(database) as bot:
                await bot.run()
            return
        from nightref._runtime import lease
        from nightref._store import postgres, postgres_session

        address = postgres_session.ServerAddress(config.settings.database)
        first, self._started = not self._started, True
        session = await lease.wait_for_lock(address, self._report, first=first)
        with postgres.open_to_write(address, config.data, session) as shared:
            check_moved(config.data, shared)
            with self._playing(shared) as bot:
                await bot.run(lease.keep_lock(bot, shared))

    def _report(self, role: str) -> None:
        self.role = role

    @contextmanager
    def _playing(self, database: Database) -> Iterator[Bot]:
        store = Store(database)
        needed = store.campaigns.rulesets()
        bot = Bot(self.config, store)
        bot.engine.services.catalog.load_now()
        for ruleset, campaigns in needed.items():
            try:
                bot.engine.services.catalog.installed(ruleset)
            except Refusal as refusal:
                _log.error("%s Campaigns frozen until it is back: %d.", refusal, campaigns)
        _log.info(
            "nightref %s. Playing from the store: %s", version("nightref"), store.database.name
        )
        # pydantic has read the source of every model, for its fields' docstrings.
        linecache.clearcache()
        self.bot, self.role = bot, "playing"
        try:
            yield bot
        finally:
            self.bot, self.role = None, "waiting"
