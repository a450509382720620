"""From a socket to a welcome: TLS, capabilities, SASL and a nick."""

import asyncio
import base64
import contextlib
import re
import secrets
import ssl
import time

from nightref.adapter import SetupError
from nightref_irc._batches import MULTILINE
from nightref_irc._config import IrcConfig
from nightref_irc._connection import Connection
from nightref_irc._line import IrcLine
from nightref_irc._server import Server, stamp
from nightref_irc._services import NickServices

_WANTED = {
    "account-notify",
    "account-tag",
    "batch",
    "chghost",
    "echo-message",
    "extended-join",
    "message-tags",
    "multi-prefix",
    "server-time",
    "userhost-in-names",
    MULTILINE,
}
_BOUNCER_CAPS = {"znc.in/batch", "soju.im/bouncer-networks", "causal.agency/consumer"}
_ZNC = "irc.znc.in"
_NO_NETWORK = "the bouncer is not connected to the network"
_MAX_EARLY_LINES = 50_000
_SASL_CHUNK = 400
_MOTD_SECONDS = 3
_DENIED = re.compile(r"password|access denied", re.IGNORECASE)


def _tls_context(config: IrcConfig) -> ssl.SSLContext | None:
    if not config.tls:
        return None
    try:
        context = ssl.create_default_context(cafile=config.ca_file)
    except OSError as error:
        raise SetupError(f"ca_file: cannot read PEM from {config.ca_file}: {error}") from None
    if config.certificate:
        try:
            # With no passphrase given, OpenSSL would stop to ask the terminal for one.
            context.load_cert_chain(config.certificate, config.certificate_key, password="")
        except OSError as error:
            raise SetupError(
                f"certificate: cannot use {config.certificate}: {error}. It must be PEM, with a "
                "key that has no passphrase, in the same file or in certificate_key."
            ) from None
    return context


class Login:
    """One try at logging in. Raises `OSError` if another may go better, or else `SetupError`."""

    def __init__(self, config: IrcConfig, connection: Connection, *, trial: bool = False) -> None:
        """A `trial` checks more, and takes nothing from a bot that is running."""
        self._config = config
        self._connection = connection
        self._trial = trial
        self._offered: dict[str, str] = {}
        self._mechanism: str | None = None
        self._authenticated = False
        self._nicks_tried = 0
        self.server = Server(config.nick)
        self.early: list[IrcLine] = []
        """What came after the welcome, for the session to handle."""

    async def run(self) -> None:
        try:
            async with asyncio.timeout(self._config.timeout_seconds):
                await self._connect()
                while (line := await self._connection.read()).command != "001":
                    with contextlib.suppress(IndexError):  # a line with too few parameters
                        self._negotiate(line)
        except TimeoutError:
            raise TimeoutError("the server did not answer in time") from None
        if line.nick == _ZNC:
            raise ConnectionError(_NO_NETWORK)
        if self._config.sasl_password and not self._authenticated:
            raise self._no_sasl()
        self.server.nick = line.params[0] if line.params else self.server.nick
        # A stamp may be in whole seconds.
        self.server.welcomed_at = stamp(line) or time.time() - 1
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_MOTD_SECONDS):
                while (line := await self._connection.read()).command not in ("376", "422"):
                    if line.command in ("004", "005"):
                        self.server.learn(line)
                    elif line.command == "NICK" and self.server.is_me(line.nick):
                        self.server.nick = line.text
                    else:
                        self._keep(line)
        await self._make_sure()

    async def _make_sure(self) -> None:
        """See that the login took, and that a bouncer has the network behind it."""
        config, server = self._config, self.server
        services = NickServices(config, self._connection, server, self._keep)
        if config.logs_in and not self._authenticated:
            await services.log_in(take_nick=not self._trial)
        elif self._trial or server.bouncer or (config.logs_in and not server.account):
            try:
                async with asyncio.timeout(config.timeout_seconds):
                    await services.look_up_self()
            except TimeoutError:
                raise TimeoutError("the network did not answer in time") from None
            if config.logs_in and not server.account:
                raise SetupError(
                    f"{config.host} accepted the SASL login, but does not show the bot as logged "
                    "in. See that its account is verified."
                )

    def _keep(self, line: IrcLine) -> None:
        if line.command.isdigit() and self.server.is_cut_off(line):
            raise ConnectionError(_NO_NETWORK)
        if len(self.early) < _MAX_EARLY_LINES:
            self.early.append(line)

    async def _connect(self) -> None:
        where = f"{self._config.host}:{self._config.port}"
        try:
            await self._connection.open(_tls_context(self._config))
        except ssl.SSLCertVerificationError as error:
            raise SetupError(
                f"The certificate of {where} is not trusted: {error.verify_message}. Check host, "
                "or name the server's own certificate authority in ca_file."
            ) from None
        except ssl.SSLError as error:
            if error.reason not in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
                raise
            raise SetupError(
                f"{where} does not speak TLS. Use its TLS port (often 6697), or set tls = false."
            ) from None

    def _negotiate(self, line: IrcLine) -> None:
        config, send = self._config, self._connection.send_raw
        match line.command:
            case "PING":
                send(f"PONG :{line.text}")
            case "CAP":
                self._on_cap(line)
            case "AUTHENTICATE":
                self._authenticate()
            case "900":
                self.server.account = line.params[2]
            case "903" | "907":
                self._authenticated = True
                send("CAP END")
            case "902" | "904" | "905" | "906":
                raise SetupError(
                    f"{config.host} refused the SASL login as {config.sasl_account or config.nick}."
                    " Check sasl_account and sasl_password."
                    if self._mechanism == "PLAIN"
                    else f"{config.host} refused the SASL login by certificate. Add the "
                    "certificate's fingerprint to the bot's account (NickServ CERT ADD)."
                )
            case "432" if not self._nicks_tried:
                raise SetupError(
                    f"{config.host} does not allow the nick {config.nick}: {line.text}. "
                    "Choose another for nick."
                )
            case "432" | "433" | "436" | "437":
                self._try_another_nick()
            case "464":
                raise self._wrong_password()
            case "ERROR" if _DENIED.search(line.text):
                raise self._wrong_password()
            case "465":
                raise SetupError(f"{config.host} has banned the bot: {line.text}")

    def _on_cap(self, line: IrcLine) -> None:
        send, names = self._connection.send_raw, line.text.split()
        match line.params[1]:
            case "LS":
                self._offered.update(name.partition("=")[::2] for name in names)
                if len(line.params) > 3:  # more is to come
                    return
                wanted = _WANTED & self._offered.keys()
                self.server.bouncer = line.nick == _ZNC or bool(_BOUNCER_CAPS & {*self._offered})
                self._mechanism = self._choose_mechanism()
                if self._mechanism:
                    wanted.add("sasl")
                send(f"CAP REQ :{' '.join(sorted(wanted))}" if wanted else "CAP END")
            case "ACK":
                self.server.caps.update(names)
                send(f"AUTHENTICATE {self._mechanism}" if self._mechanism else "CAP END")
            case "DEL":
                self.server.caps.difference_update(names)
            case "NAK":
                send("CAP END")

    def _choose_mechanism(self) -> str | None:
        config, offered = self._config, self._offered.get("sasl")
        if not config.logs_in or config.nickserv_password:
            return None
        mechanism = "PLAIN" if config.sasl_password else "EXTERNAL"
        if offered == "" or mechanism in (offered or "").split(","):
            return mechanism
        if config.sasl_password:
            raise self._no_sasl()
        return None

    def _authenticate(self) -> None:
        config, payload = self._config, ""
        if config.sasl_password:
            account = config.sasl_account or config.nick
            plain = f"\0{account}\0{config.sasl_password.get_secret_value()}"
            payload = base64.b64encode(plain.encode()).decode()
        # A short chunk ends the payload, even if that must be an empty one.
        for start in range(0, len(payload) + 1, _SASL_CHUNK):
            self._connection.send_raw(f"AUTHENTICATE {payload[start : start + _SASL_CHUNK] or '+'}")

    def _try_another_nick(self) -> None:
        self._nicks_tried += 1
        if self._nicks_tried > 8:
            raise ConnectionError("every nick that the bot tried was refused")
        nick = self._config.nick
        # Nine characters are allowed everywhere.
        nick = f"{nick}_" if self._nicks_tried == 1 else f"{nick[:7]}{secrets.randbelow(100):02}"
        self._connection.send_raw(f"NICK {nick}")

    def _no_sasl(self) -> SetupError:
        return SetupError(
            f"{self._config.host} does not offer SASL PLAIN. Its services may be down. If it has "
            "only NickServ, as OFTC does, use nickserv_password in place of sasl_password."
        )

    def _wrong_password(self) -> SetupError:
        remedy = "Check password." if self._config.password else "It may need one: set password."
        return SetupError(f"{self._config.host} denied access for a wrong password. {remedy}")
