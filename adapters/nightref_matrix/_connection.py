"""Staying connected: logging in, syncing, and backing off when either fails."""

import asyncio
import random
import time

from nightref.adapter import Host, Parcel, SetupError, Unreachable
from nightref_matrix._chats import Chats
from nightref_matrix._client import Client, RequestError, log
from nightref_matrix._config import MatrixConfig, section
from nightref_matrix._doors import Doors
from nightref_matrix._keys import Keys
from nightref_matrix._login import Login
from nightref_matrix._reader import Reader
from nightref_matrix._rooms import Rooms
from nightref_matrix._sender import Sender
from nightref_matrix._sync import Sync

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 20
_DIAGNOSIS_SECONDS = 30


class Connection:
    """One account's life on its homeserver, through outages and changes of device."""

    def __init__(self, config: MatrixConfig, host: Host) -> None:
        self._config = config
        self._host = host
        self._pause = _FIRST_PAUSE
        self._started = time.time()
        self._sender: Sender | None = None
        self.rooms: Rooms | None = None
        self.up = asyncio.Event()

    async def run(self) -> None:
        login = Login(self._config, self._host)
        while True:
            try:
                client = await login.connect()
                try:
                    await self._serve(client)
                finally:
                    self.up.clear()
                    await client.close()
            except RequestError as error:
                await self._back_off(error)

    async def send(self, parcel: Parcel) -> None:
        while not (self.up.is_set() and self._sender):
            await self.up.wait()
        try:
            await self._sender.send(parcel)
        except RequestError as error:
            raise Unreachable(str(error)) from None

    async def diagnose(self) -> str:
        try:
            async with asyncio.timeout(_DIAGNOSIS_SECONDS):
                return await Login(self._config, self._host).diagnose()
        except (RequestError, TimeoutError) as error:
            raise SetupError(
                f"Cannot reach the homeserver of {self._config.user}: "
                f"{str(error) or 'no answer in time'}. Check that it is running, and that "
                f"`homeserver` in {section(self._host.name)} is its address."
            ) from None

    async def _serve(self, client: Client) -> None:
        """Sync as this device until it is logged out."""
        host = self._host
        keys, rooms = Keys(client), Rooms(client, host)
        doors, chats = Doors(client, rooms, self._config, host), Chats(client, rooms, keys, host)
        reader = Reader(client, keys, self._config.relay_bots)
        sync = Sync(client, host, keys, rooms, doors, chats, reader, self._started)
        self.rooms, self._sender = rooms, Sender(client, keys, rooms, chats)
        doorman: asyncio.Task[None] | None = None
        try:
            while True:
                try:
                    await sync.step(wait=self.up.is_set())
                    if doorman and doorman.done():
                        failed, doorman = doorman, None
                        failed.result()
                except Exception as error:  # a full disk, say: the batch comes again
                    if isinstance(error, RequestError) and error.logged_out:
                        raise
                    await self._back_off(error)
                    continue
                # Who is welcome depends on the rooms, so invitations wait for the first sync.
                doorman = doorman or asyncio.create_task(doors.run())
                self._pause = _FIRST_PAUSE
                if not self.up.is_set():
                    log.info("Connected to %s as %s.", client.homeserver, client.user)
                    self.up.set()
                    host.wake()
        finally:
            if doorman:
                doorman.cancel()
                await asyncio.wait([doorman])

    async def _back_off(self, error: Exception) -> None:
        self.up.clear()
        log.warning(
            "%s is cut off (%s). Trying again in about %g s.",
            self._config.user,
            error,
            self._pause,
            exc_info=not isinstance(error, RequestError),
        )
        await asyncio.sleep(self._pause * random.uniform(0.8, 1.2))
        self._pause = min(self._pause * 2, _LONGEST_PAUSE)
