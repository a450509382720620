"""Becoming a device of the bot's account: by token, by stored session, or by password."""

import asyncio
import os
import select
import sys
from contextlib import AsyncExitStack, suppress

import peewee

from nightref.adapter import Host, SetupError
from nightref_matrix import _diagnosis
from nightref_matrix._client import Client, RequestError, log, path
from nightref_matrix._config import MatrixConfig, section
from nightref_matrix._cross_signing import Unsigned, cross_sign, published_keys
from nightref_matrix._discovery import find_homeserver
from nightref_matrix._ids import is_loopback, localpart, server_of
from nightref_matrix._json import Json, list_at, text_at
from nightref_matrix._keys import upload_keys
from nightref_matrix._nio import Device, stored_signing_key
from nightref_matrix._session import AccountSecrets

# An approval lasts ten minutes.
_APPROVAL_POLL_SECONDS = 20

_terminal = asyncio.Lock()


class _Unusable(Exception):
    """One way of logging in is of no use. Another may be."""


class Login:
    """The ways into one account."""

    def __init__(self, config: MatrixConfig, host: Host) -> None:
        self._config = config
        self._section = section(host.name)
        self._session = AccountSecrets(host.folder, config.user)
        self._password = config.password.get_secret_value() if config.password else ""
        self._expired = False

    async def connect(self) -> tuple[Client, Device]:
        """A client, and its device, whose keys are published."""
        homeserver = await find_homeserver(self._config)
        problem = "has no password or token"
        for token in self._tokens():
            try:
                return await self._open(homeserver, token)
            except _Unusable as error:
                problem = str(error)
                log.warning("%s %s.", self._config.user, problem)
        self._password = self._password or await self._ask(problem)
        secrets = self._session.secrets
        # Only a token that merely expired leaves its device, and so its keys, in good standing.
        answer = await self._log_in(homeserver, secrets.device if self._expired else "")
        self._expired = False
        secrets.token = text_at(answer, "access_token")
        secrets.device = text_at(answer, "device_id")
        self._session.save()
        try:
            return await self._open(homeserver, secrets.token)
        except _Unusable as error:
            raise SetupError(
                f"{self._config.user} {error}, though it has just logged in."
            ) from None

    async def sign(self, client: Client) -> Unsigned | None:
        """Cross-sign the device, or say why that cannot be done now."""
        try:
            await cross_sign(client, self._session.secrets.signing_seeds, self._password)
        except Unsigned as refusal:
            return refusal
        return None

    async def sign_once_approved(self, client: Client) -> None:
        while True:
            await asyncio.sleep(_APPROVAL_POLL_SECONDS)
            with suppress(RequestError):
                if await self.sign(client) is None:
                    log.info("The device of %s is now cross-signed.", client.user)
                    return

    async def diagnose(self) -> str:
        """Try the login. It never syncs, writes a file or touches the bot's own device."""
        client = Client(await find_homeserver(self._config))
        where = f"{self._config.user} at {client.homeserver}"
        problem = ""
        try:
            await client.request("GET", "/_matrix/client/versions")
            for client.token in self._tokens():
                try:
                    await self._identify(client)
                    found = await self._examine(client)
                    return f"logged in as {where}, on device {client.device}; {found}"
                except _Unusable as error:
                    problem = str(error)
            if not self._password:
                raise self._needs_password(problem or "has no password or token")
            client.token = text_at(await self._log_in(client.homeserver, ""), "access_token")
            try:
                await self._identify(client)
                found = await self._examine(client)
            finally:
                await client.request("POST", path("logout"), {})
            why = f", and must, since it {problem}" if problem else ""
            return f"can log in as {where}{why}; {found}"
        finally:
            await client.close()

    async def _examine(self, client: Client) -> str:
        """Describe an account that has logged in, or raise with all that is wrong with it."""
        config, session = self._config, self._session
        published = await published_keys(client)
        key, store = _device_key(published, client), session.key_store(client.device)
        if key and key != stored_signing_key(store, session.secrets.pickle_key):
            raise _keys_lost(client)
        rooms = list_at(await client.request("GET", path("joined_rooms")), "joined_rooms")
        seeds, password = session.secrets.signing_seeds, bool(self._password)
        problems = [
            await _diagnosis.open_invitations(client, config, self._section),
            *(
                f"Cannot write to {file}. Give it to the user that runs the bot."
                for file in (session.folder, store)
                if file.exists() and not os.access(file, os.W_OK)
            ),
        ]
        if config.invites_from == [] and not rooms:
            problems.append(f"It is in no room, and `invites_from` in {self._section} is empty.")
        # This problem comes last, since it may end with a link.
        problems.append(
            await _diagnosis.unsigned_device(
                client, published, seeds, started=bool(key), password=password
            )
        )
        if any(problems):
            raise SetupError(" ".join(filter(None, problems)))
        inviters = _diagnosis.who_may_invite(config, client.user)
        signed = "cross-signed; " if key else ""
        return f"{signed}rooms and chats: {len(rooms):,}; takes invitations from {inviters}"

    def _tokens(self) -> list[str]:
        given = self._config.token.get_secret_value().strip() if self._config.token else ""
        if not (given.isascii() and given.isprintable()):
            raise SetupError(f"`token` in {self._section} is not an access token. Copy it again.")
        return [token for token in (given, self._session.secrets.token) if token]

    async def _open(self, homeserver: str, token: str) -> tuple[Client, Device]:
        client = Client(homeserver)
        client.token = token
        async with AsyncExitStack() as on_failure:
            on_failure.push_async_callback(client.close)
            await self._identify(client)
            published_key = _device_key(await published_keys(client), client)
            device = self._load_keys(client, must_exist=bool(published_key))
            on_failure.callback(device.database.close)
            if not published_key:
                await upload_keys(client, device, device.first_keys())
            elif published_key != device.me.ed25519:
                raise _keys_lost(client)
            on_failure.pop_all()
        return client, device

    async def _identify(self, client: Client) -> None:
        try:
            answer = await client.request("GET", path("account", "whoami"))
        except RequestError as error:
            if error.logged_out:
                self._expired = error.body.get("soft_logout") is True
                raise _Unusable("has an access token that is wrong, revoked or expired") from None
            self._check_address(client, error)
            raise
        self._expired = False
        client.user, client.device = text_at(answer, "user_id"), text_at(answer, "device_id")
        wanted = self._config.user.lower()
        # `@bot:localhost:8448` may only be saying where the server `localhost` listens.
        local = is_loopback(f"//{server_of(wanted)}") and wanted.rpartition(":")[0]
        if client.user.lower() not in (wanted, local):
            raise SetupError(
                f"The login in {self._section} is {client.user}'s, not {self._config.user}'s. "
                "Mend `user`, or give that account's own password or token."
            )
        if not client.device:
            raise _Unusable("has an access token without a device, which encryption needs")

    def _load_keys(self, client: Client, *, must_exist: bool) -> Device:
        store = self._session.key_store(client.device)
        if must_exist and not store.exists():
            raise _keys_lost(client)
        self._session.save()
        try:
            store.touch(mode=0o600)  # SQLite would make it readable by all
            return Device(client.user, client.device, store, self._session.secrets.pickle_key)
        except (OSError, peewee.OperationalError) as error:
            raise SetupError(f"Cannot open {store}: {error}.") from None
        except Exception:  # a damaged store fails in many ways
            raise _keys_lost(client) from None

    async def _log_in(self, homeserver: str, device: str) -> Json:
        body = {
            "type": "m.login.password",
            "identifier": {"type": "m.id.user", "user": localpart(self._config.user)},
            "password": self._password,
            "initial_device_display_name": "nightref",
            **({"device_id": device} if device else {}),
        }
        client = Client(homeserver)
        try:
            return await client.request("POST", path("login"), body)
        except RequestError as error:
            self._check_address(client, error)
            if not (error.final or error.status == 401):
                raise
            raise SetupError(
                f"{homeserver} refused the password of {self._config.user} ({error}). Mend "
                f"`user` and `password` in {self._section}, or set `token` instead."
            ) from None
        finally:
            await client.close()

    def _check_address(self, client: Client, error: RequestError) -> None:
        # Once the address has worked, a 404 is more likely a proxy whose server is restarting.
        if self._session.is_new and error.status in (200, 404, 405):
            raise SetupError(
                f"{client.homeserver} is not a Matrix homeserver ({error}). "
                f"Set `homeserver` in {self._section} to the address of its client API."
            ) from None

    async def _ask(self, problem: str) -> str:
        if sys.stdin and sys.stdin.isatty():
            from prompt_toolkit import PromptSession

            async with _terminal:
                prompt = PromptSession[str](is_password=True, interrupt_exception=EOFError)
                with suppress(EOFError):
                    question = f"Password for {self._config.user}: "
                    if password := await prompt.prompt_async(question, handle_sigint=False):
                        return password
        elif password := await asyncio.to_thread(_piped_line):
            return password
        raise self._needs_password(problem)

    def _needs_password(self, problem: str) -> SetupError:
        return SetupError(
            f"{self._config.user} {problem}. Set `password` in {self._section}, or a `token` that "
            "no other client has used, or run the bot once in a terminal to be asked."
        )


def _piped_line() -> str:
    """A password that a script has piped in. A pipe that stays silent must not hang the start."""
    with suppress(OSError, ValueError):
        if sys.stdin and select.select([sys.stdin], [], [], 3)[0]:
            return str(sys.stdin.readline()).rstrip("\r\n")
    return ""


def _device_key(published: Json, client: Client) -> str:
    device = client.device
    return text_at(published, "device_keys", client.user, device, "keys", f"ed25519:{device}")


def _keys_lost(client: Client) -> _Unusable:
    return _Unusable(
        f"cannot use device {client.device}, whose encryption keys are lost or another client's"
    )
