"""On PostgreSQL: waiting to be the writer, and staying it."""

import asyncio
import logging
from collections.abc import Callable

from nightref._base.errors import SetupError
from nightref._runtime.bot import Bot
from nightref._store.database import StoreFailure
from nightref._store.postgres import LEASE_SECONDS, Postgres, connect_to_write, stand_by, try_lock
from nightref._store.postgres_session import PostgresSession, RefusedByServer, ServerAddress

POLL_SECONDS = 0.5
GIVE_WAY_SECONDS = LEASE_SECONDS - 2
"""How long a writer that is cut off stays on the networks, if a standby may need its nick."""
ALONE_SECONDS = 120
"""How long a writer that is cut off stays on the networks, if it has seen no standby."""
HEAD_START_SECONDS = 3
"""After an outage the writer goes first, because commands may be waiting in its memory."""

_log = logging.getLogger(__name__)


async def wait_for_lock(
    address: ServerAddress, report: Callable[[str], None], *, first: bool
) -> PostgresSession:
    """A connection that holds the writer's lock. `report` is told `standby` or `waiting`."""
    trouble = ""
    while True:
        session = None
        try:
            session = await asyncio.to_thread(connect_to_write, address)
            first = False
            await asyncio.sleep(HEAD_START_SECONDS if trouble else 0)
            if not await asyncio.to_thread(try_lock, session):
                await asyncio.to_thread(stand_by, session)
                trouble = ""
                report("standby")
                _log.info("Standing by: another nightref is playing from this database")
                while not await asyncio.to_thread(try_lock, session):
                    await asyncio.sleep(POLL_SECONDS)
                _log.warning("Taking over from the nightref that was playing")
            locked, session = session, None
            return locked
        except StoreFailure as failure:
            if first and isinstance(failure, RefusedByServer):
                raise SetupError(f"{failure}. Check `database` in the configuration.") from None
            if str(failure) != trouble:
                _log.error("Waiting for the store. %s", failure)
            trouble = str(failure)
            report("waiting")
        finally:
            if session:
                session.abandon()
        await asyncio.sleep(POLL_SECONDS)


async def keep_lock(bot: Bot, database: Postgres) -> None:
    """Renew the lease, and reconnect. Raises `Deposed` if another has written meanwhile."""
    loop = asyncio.get_running_loop()
    standbys, contact, away = 0, loop.time(), False
    while True:
        try:
            if not database.connected:
                database.resume(*await asyncio.to_thread(database.reconnect))
                _log.warning("Connected to the database again")
            standbys, contact = database.standbys(), loop.time()
            if away:
                away = False
                bot.join_networks()
        except StoreFailure as failure:
            if not away and loop.time() - contact > (
                GIVE_WAY_SECONDS if standbys else ALONE_SECONDS
            ):
                away = True
                _log.error("Leaving the networks until the store is back. %s", failure)
                await bot.leave_networks()
        await asyncio.sleep(POLL_SECONDS)
