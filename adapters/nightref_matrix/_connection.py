"""Staying connected: logging in, syncing, and backing off when either fails."""

import asyncio
import random
import time
from contextlib import suppress

from nightref.adapter import Host, Parcel, SetupError, Unreachable
from nightref_matrix._boards import BoardSender, Wanted
from nightref_matrix._chats import Chats
from nightref_matrix._client import Client, RequestError, log
from nightref_matrix._config import MatrixConfig, section
from nightref_matrix._diagnosis import open_invitations
from nightref_matrix._encryption import Encryption
from nightref_matrix._invitations import Invitations, stay_out
from nightref_matrix._keys import Keys
from nightref_matrix._login import Login
from nightref_matrix._nio import Device
from nightref_matrix._profile import fill_in_profile
from nightref_matrix._reader import MessageReader
from nightref_matrix._rooms import Rooms
from nightref_matrix._sender import MatrixSender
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
        self._sender: MatrixSender | None = None
        self._invitations: Invitations | None = None
        self.rooms: Rooms | None = None
        self.boards = Wanted()
        self.up = asyncio.Event()

    async def run(self) -> None:
        login = Login(self._config, self._host)
        while True:
            try:
                client, device = await login.connect()
                try:
                    await self._serve(login, client, device)
                finally:
                    self.up.clear()
                    device.database.close()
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

    def make_way(self, parcel: Parcel) -> None:
        if self._sender:
            self._sender.make_way(parcel)

    async def leave(self, room: str) -> None:
        if not room.startswith("!"):
            raise Unreachable("Give the room's id, which begins with `!`.")
        stay_out(self._host, room)
        while not (self.up.is_set() and self._invitations):
            await self.up.wait()
        try:
            await self._invitations.leave(room)
        except RequestError as error:
            raise Unreachable(f"The homeserver did not let the bot leave: {error}.") from None

    async def diagnose(self) -> str:
        try:
            async with asyncio.timeout(_DIAGNOSIS_SECONDS):
                return await Login(self._config, self._host).diagnose()
        except (RequestError, OSError) as error:
            raise SetupError(
                f"Cannot reach the homeserver of {self._config.user}: "
                f"{str(error) or 'no answer in time'}. Check that it is running, and that "
                f"`homeserver` in {section(self._host.name)} is its address."
            ) from None

    async def _serve(self, login: Login, client: Client, device: Device) -> None:
        """Sync as this device until it is logged out."""
        host = self._host
        keys, rooms = Keys(client, device), Rooms(client, host)
        encryption, invitations = Encryption(keys), Invitations(client, rooms, self._config, host)
        chats = Chats(client, rooms, encryption, host)
        reader = MessageReader(client, keys.room_keys, host, self._config.relay_bots)
        sync = Sync(
            client, host, keys, encryption, rooms, invitations, chats, reader, self._started
        )
        self.rooms, self._invitations = rooms, invitations
        self._sender = MatrixSender(client, encryption, rooms, chats)
        boards = BoardSender(client, host, rooms, self._sender, self.boards)
        sync.on_change = boards.notice
        unsigned = await login.sign(client)
        await fill_in_profile(client, host, self._sender.pace)
        tasks = {"warning": asyncio.create_task(self._warn_if_open(client))}
        tasks["suggestions"] = asyncio.create_task(self._sender.suggestions.run())
        if unsigned:
            log.warning(
                "%s is not cross-signed, so strict clients shun it. %s", client.user, unsigned
            )
            if unsigned.approve_at:
                tasks["signing"] = asyncio.create_task(login.sign_once_approved(client))
        try:
            while True:
                try:
                    await sync.step(wait=self.up.is_set())
                    for name in [name for name, task in tasks.items() if task.done()]:
                        tasks.pop(name).result()
                except Exception as error:  # a full disk, say: the batch comes again
                    if isinstance(error, RequestError) and error.logged_out:
                        raise
                    await self._back_off(error)
                    continue
                # Who is welcome depends on the rooms, so invitations wait for the first sync.
                if "invitations" not in tasks:
                    tasks["invitations"] = asyncio.create_task(invitations.run())
                    tasks["boards"] = asyncio.create_task(boards.run())
                self._pause = _FIRST_PAUSE
                if not self.up.is_set():
                    log.info("Connected to %s as %s.", client.homeserver, client.user)
                    self.up.set()
                    host.wake()
        finally:
            for task in tasks.values():
                task.cancel()
            await asyncio.gather(*tasks.values(), return_exceptions=True)

    async def _warn_if_open(self, client: Client) -> None:
        with suppress(RequestError):
            if warning := await open_invitations(client, self._config, section(self._host.name)):
                log.warning("%s", warning)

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
