"""The keys of an `[irc.NAME]` section, and the URLs that stand in for one."""

import re
from typing import Annotated, Any, Self
from urllib.parse import unquote, urlsplit

from pydantic import AfterValidator, ConfigDict, Field, SecretStr, model_validator

from nightref.adapter import ConfigPath, Model, Secret, SetupError

TLS_PORT = 6697
PLAIN_PORT = 6667
PLAIN_PORTS = range(6660, 6670)
CHANNEL = re.compile(r"[#&+!][^\x00-\x20,]+")

_URL = re.compile(r"(ircs?)://([^/#?]*)/?([^?]*)\??(.*)", re.IGNORECASE | re.DOTALL)
_URL_FLAGS = {"", "ischannel", "needkey", "needpass"}
_THIS_MACHINE = re.compile(r"localhost|127(\.\d+){3}|::1")

EXAMPLE = """\
[irc.home]
host = "irc.example.org"
port = 6697
tls = true
nick = "nightref"
channels = ["#lodge"]
# channel_keys = { "#lodge" = { env = "LODGE_KEY" } }
# sasl_password = { file = "irc-password.txt" }   # logs in to the bot's services account
# invites_from = ["account:me"]                   # default: anyone on the network
# relay_bots = ["bridge!*@bridge.example.org"]    # `<name> !check` from these acts as name
lines_per_second = 1                              # 0: no pacing
"""


def _shaped(pattern: str, advice: str) -> AfterValidator:
    def check(value: str | SecretStr) -> str | SecretStr:
        text = value if isinstance(value, str) else value.get_secret_value()
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return value

    return AfterValidator(check)


def _channel(name: str) -> str:
    name = name.strip()
    name = name if name.startswith(tuple("#&+!")) else f"#{name}"
    if not CHANNEL.fullmatch(name) or len(name.encode()) > 200:
        raise ValueError('write each channel as one word, like "#lodge"; keys go in channel_keys')
    return name


_Host = Annotated[
    str,
    _shaped(
        r"[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9A-Fa-f.]*(:[0-9A-Fa-f.]*){2,}",
        'write only the server\'s name, like "irc.example.org"; the port has a key of its own',
    ),
]
_Nick = Annotated[
    str,
    _shaped(
        r"(?![\d-])[\w\[\]\\`^{|}-]{1,64}",
        "a nick is one word of letters, digits and []\\`_^{|}-, and starts with no digit or dash",
    ),
]
_Word = Annotated[str, _shaped(r"[^\x00-\x20@:]{1,64}", "write one word, without @ or :")]
_Line = Annotated[str, _shaped(r"[^\x00\r\n]{1,100}", "write one line of up to 100 characters")]
_Password = Annotated[Secret, _shaped(r"[^\x00\r\n]{1,400}", "a password is one line, not empty")]
_OneWordPassword = Annotated[Secret, _shaped(r"[^\x00-\x20]{1,400}", "write one word")]
_Key = Annotated[Secret, _shaped(r"[^\x00-\x20,]{1,64}", "a key is one word, without commas")]
_Channel = Annotated[str, AfterValidator(_channel)]
_Someone = Annotated[
    str,
    _shaped(
        r"account:\S+|[^\s!@:]+(![^\s!@]+@[^\s!@]+)?",
        'write "account:NAME", a mask like "nick!*@host.example.org", or a nick',
    ),
]


class IrcConfig(Model):
    """One IRC network."""

    model_config = ConfigDict(hide_input_in_errors=True)

    host: _Host
    """The server's name or address."""
    port: int = Field(default=TLS_PORT, ge=1, le=65535)
    """The server's port: 6697, or 6667 when `tls` is false."""
    tls: bool = True
    """Whether to encrypt. It does, except on ports 6660 to 6669 and to this machine."""
    ca_file: ConfigPath | None = None
    """The certificates to trust for this server, in place of the system's."""
    nick: _Nick = "nightref"
    """The bot's nick. While it is taken the bot wears one like it."""
    username: _Word = "nightref"
    """The user in the bot's nick!user@host."""
    realname: _Line = "nightref, a referee for tabletop games"
    """What WHOIS shows."""
    password: _Password | None = None
    """The server's password, or a bouncer's."""
    sasl_account: _Word | None = None
    """The services account that `sasl_password` is for, if it is not the nick."""
    sasl_password: _Password | None = None
    """The password of the bot's services account (SASL PLAIN)."""
    nickserv_password: _OneWordPassword | None = None
    """The password of the bot's nick, for a network without SASL. It needs TLS."""
    certificate: ConfigPath | None = None
    """A client certificate in PEM. With no password, it logs the bot in (SASL or CertFP)."""
    certificate_key: ConfigPath | None = None
    """The certificate's private key, if that is in a file of its own."""
    channels: list[_Channel] = []
    """The channels to join."""
    channel_keys: dict[_Channel, _Key] = {}
    """The key of each channel that needs one."""
    invites_from: list[_Someone] = ["*"]
    """Whose invitations to follow, besides the operators': `account:NAME`, masks or nicks."""
    relay_bots: list[_Someone] = []
    """Bridges whose `<name> text` counts as said by name: `account:NAME`, masks or nicks."""
    lines_per_second: float = Field(default=1, ge=0, allow_inf_nan=False)
    """How fast the bot talks after a burst, over all channels together. 0: no pacing."""
    burst: int = Field(default=5, ge=1)
    """How many lines may go at once after a silence."""
    formatting: bool = True
    """Whether to use bold text."""
    timeout_seconds: float = Field(default=60, ge=1, allow_inf_nan=False)
    """How long the server may stay silent before the bot connects anew."""

    @property
    def logs_in(self) -> bool:
        return bool(self.sasl_password or self.nickserv_password or self.certificate)

    @model_validator(mode="after")
    def _settle(self) -> Self:
        given = self.model_fields_set
        if "port" not in given:
            self.port = TLS_PORT if self.tls else PLAIN_PORT
        elif "tls" not in given and not (self.port == TLS_PORT or self.ca_file or self.certificate):
            self.tls = not (self.port in PLAIN_PORTS or _THIS_MACHINE.fullmatch(self.host))
            exposed = not (self.tls or _THIS_MACHINE.fullmatch(self.host))
            if exposed and (self.password or self.sasl_password):
                raise ValueError(
                    f"port {self.port} would carry the password in the clear. Use the server's TLS"
                    " port, often 6697, or write tls = false if you trust the way there"
                )
        if (self.certificate or self.ca_file) and not self.tls:
            raise ValueError("certificate and ca_file need tls = true")
        if self.nickserv_password and not self.tls:
            raise ValueError("nickserv_password needs tls = true")
        if self.nickserv_password and (self.sasl_password or self.sasl_account):
            raise ValueError("give nickserv_password or the sasl keys, not both")
        if self.certificate_key and not self.certificate:
            raise ValueError("certificate_key needs certificate")
        if self.sasl_account and not (self.sasl_password or self.certificate):
            raise ValueError("sasl_account needs sasl_password")
        return self


def parse_url(url: str) -> tuple[str, dict[str, Any]] | None:
    """Read `ircs://[nick[:password]@]host[:port]/#one,#two[?key=KEY]`."""
    match = _URL.fullmatch(url.strip())
    if not match:
        return None
    scheme, authority, path, query = match.groups()
    # The URL may hold a password, so no complaint quotes it.
    advice = "Write it like ircs://irc.example.org:6697/#lodge"
    try:
        # A plus before the port is an old way to ask for TLS.
        authority, plus = re.subn(r":\+(?=\d+$)", ":", authority)
        server = urlsplit(f"//{authority}")
        port = server.port
    except ValueError:
        raise SetupError(f"The IRC URL has a bad host or port. {advice}") from None
    if not server.hostname:
        raise SetupError(f"The IRC URL names no server. {advice}")
    tls = scheme.lower() == "ircs" or bool(plus) or port == TLS_PORT
    names = [name.strip() for name in unquote(path.rstrip("/")).split(",")]
    channels = [n if n.startswith(("#", "&")) else f"#{n}" for n in names if n not in _URL_FLAGS]
    section: dict[str, Any] = {
        "host": server.hostname,
        "port": port if port is not None else TLS_PORT if tls else PLAIN_PORT,
        "tls": tls,
        "channels": channels,
    }
    if server.username:
        section["nick"] = unquote(server.username)
    if server.password:
        section["password"] = unquote(server.password)
    for option in filter(None, query.split("&")):
        name, _, value = unquote(option).partition("=")
        if name == "key":
            keys = zip(channels, value.split(","), strict=False)
            section["channel_keys"] = {channel: key for channel, key in keys if key}
        elif name == "nick":
            section["nick"] = value
        else:
            raise SetupError("After the ? of an IRC URL come only key=KEY and nick=NICK.")
    return server.hostname, section
