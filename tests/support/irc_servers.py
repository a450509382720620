"""Real IRC servers on loopback: ngIRCd, which has no accounts, InspIRCd with Anope, and ZNC."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

from tests.support.processes import free_port, missing


def program(name):
    found = shutil.which(name, path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")
    if not found:
        missing(name, f"apt-get install {name}")
    return found


def openssl(*arguments):
    subprocess.run([program("openssl"), *arguments], check=True, capture_output=True)


def make_certificate(folder: Path, name: str):
    """A certificate that signs itself, good for loopback, and its key."""
    certificate, key = folder / f"{name}.pem", folder / f"{name}.key"
    openssl(
        *("req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"),
        *("-subj", f"/CN={name}", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"),
        *("-days", "2", "-keyout", key, "-out", certificate),
    )
    return certificate, key


class Server:
    """It listens on `port`, and on `tls_port` for those who trust `ca_file`."""

    host = "127.0.0.1"

    def __init__(self, folder: Path):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.port, self.tls_port = free_port(), free_port()
        self.ca_file, self._key = make_certificate(folder, "server")
        self._processes = []

    def section(self, *channels, name="home", lines_per_second=0):
        """The bot's configuration for this server. More keys can follow it."""
        return (
            f'[irc.{name}]\nhost = "{self.host}"\nport = {self.port}\ntls = false\n'
            f"channels = {list(channels)}\nlines_per_second = {lines_per_second}\n"
        )

    def start(self):
        raise NotImplementedError

    def stop(self):
        while self._processes:
            process = self._processes.pop()
            process.kill()
            process.wait()

    def restart(self):
        self.stop()
        self.start()

    def freeze(self):
        self._processes[0].send_signal(signal.SIGSTOP)

    def thaw(self):
        self._processes[0].send_signal(signal.SIGCONT)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def _launch(self, command, ready, **options):
        log = self.folder / f"{Path(command[0]).name}.out"
        with log.open("w") as out:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out,
                **options,
            )
        self._processes.append(process)
        deadline = time.monotonic() + 60
        while not ready():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text()}")
            time.sleep(0.02)

    def _listening(self):
        with socket.socket() as probe:
            return probe.connect_ex((self.host, self.port)) == 0


class Ngircd(Server):
    """With `stock_limits` it keeps its penalties and its nine-character nicks."""

    def __init__(self, folder: Path, *, stock_limits=False, password=""):
        self._program = program("ngircd")
        super().__init__(folder)
        # Left to itself it would compute these at each start.
        dh = folder / "dh.pem"
        openssl(
            "genpkey", "-genparam", "-algorithm", "DH", "-pkeyopt", "group:ffdhe2048", "-out", dh
        )
        (folder / "conf.d").mkdir(exist_ok=True)
        limits = "" if stock_limits else "MaxPenaltyTime = 0\nMaxNickLength = 30"
        (folder / "ngircd.conf").write_text(f"""
[Global]
Name = irc.example.org
Info = a test server
Listen = {self.host}
Ports = {self.port}
MotdPhrase = hello
{f"Password = {password}" if password else ""}
[Limits]
MaxConnectionsIP = 0
MaxJoins = 0
{limits}
[Options]
DNS = no
Ident = no
PAM = no
IncludeDir = {folder}/conf.d
[SSL]
CertFile = {self.ca_file}
KeyFile = {self._key}
DHFile = {dh}
Ports = {self.tls_port}
""")

    def start(self):
        config = self.folder / "ngircd.conf"
        self._launch(
            [self._program, "--nodaemon", "--passive", "--config", config], self._listening
        )


_INSPIRCD_MODULES = """
    blockcolor botmode cap chanfilter chanhistory hidechans ircv3 ircv3_accounttag ircv3_batch
    ircv3_capnotify ircv3_chghost ircv3_ctctags ircv3_echomessage ircv3_msgid ircv3_servertime
    namesx sasl services_account spanningtree ssl_gnutls sslinfo uhnames
"""
_STOCK_LIMITS = 'threshold="10" commandrate="1000" recvq="8192" softsendq="8192"'
_NO_LIMITS = 'threshold="1000000" commandrate="100000000" recvq="10M" softsendq="10M"'


class Inspircd(Server):
    """With `stock_limits` and no `fake_lag` it drops whoever floods. `without` names modules.

    With `services`, NickServ knows REGISTER, IDENTIFY, LOGOUT and CERT, and SASL works.
    """

    def __init__(
        self, folder: Path, *, services=True, stock_limits=False, fake_lag=False, without=()
    ):
        self._program = program("inspircd")
        self._anope = services and program("anope")
        super().__init__(folder)
        link_port = free_port()
        modules = [name for name in _INSPIRCD_MODULES.split() if name not in without]
        (folder / "inspircd.conf").write_text(f"""
<server name="irc.example.org" description="a test server" network="Example" id="001">
<admin name="test" nick="test" email="test@example.org">
<path configdir="{folder}" datadir="{folder}" logdir="{folder}" runtimedir="{folder}">
<dns enabled="no" server="{self.host}" sourceip="{self.host}">
<sslprofile name="tls" provider="gnutls" certfile="{self.ca_file}" keyfile="{self._key}"
    hash="sha256" requestclientcert="yes">
<bind address="{self.host}" port="{self.port}" type="clients">
<bind address="{self.host}" port="{self.tls_port}" type="clients" sslprofile="tls">
<bind address="{self.host}" port="{link_port}" type="servers">
<connect allow="*" resolvehostnames="no" useident="no" localmax="5000" globalmax="5000"
    maxchans="5000" hardsendq="50M" fakelag="{"yes" if fake_lag else "no"}"
    {_STOCK_LIMITS if stock_limits else _NO_LIMITS}>
<link name="services.example.org" ipaddr="{self.host}" port="{link_port}"
    allowmask="{self.host}" sendpass="link" recvpass="link">
<uline server="services.example.org" silent="yes">
<sasl target="services.example.org" requiressl="no">
<chanhistory bots="yes">
<performance netbuffersize="65534">
{"".join(f'<module name="{name}">' for name in modules)}
""")
        for name in ("runtime", "backups", "logs"):
            (folder / "anope" / name).mkdir(parents=True, exist_ok=True)
        commands = "\n".join(
            f'command {{ service = "NickServ"; name = "{name}"; command = "nickserv/{name}"; }}'
            for name in ("register", "identify", "logout", "cert")
        )
        (folder / "anope" / "services.conf").write_text(f"""
uplink {{ host = "{self.host}"; port = {link_port}; password = "link"; }}
serverinfo {{ name = "services.example.org"; description = "services"; id = "00A";
    pid = "{folder}/anope/pid"; motd = "{folder}/anope/motd"; }}
module {{ name = "inspircd3"; }}
networkinfo {{ networkname = "Example"; nicklen = 30; userlen = 10; hostlen = 64; chanlen = 64; }}
options {{ casemap = "rfc1459"; seed = 1; readtimeout = 1s; warningtimeout = 4h;
    timeoutcheck = 1s; retrywait = 1s; updatetimeout = 1s; expiretimeout = 30m; }}
mail {{ usemail = no; }}
service {{ nick = "NickServ"; user = "services"; host = "services.example.org"; gecos = "-"; }}
module {{ name = "db_flatfile"; database = "anope.db"; keepbackups = 0; fork = no; }}
module {{ name = "enc_sha256"; }}
module {{ name = "m_sasl"; }}
module {{ name = "nickserv"; client = "NickServ"; forceemail = no; regdelay = 0;
    defaults = "ns_secure"; }}
module {{ name = "ns_register"; registration = "none"; }}
module {{ name = "ns_identify"; }}
module {{ name = "ns_logout"; }}
module {{ name = "ns_cert"; }}
{commands}
""")

    def start(self):
        as_root = ["--runasroot"] if os.getuid() == 0 else []
        config = self.folder / "inspircd.conf"
        self._launch(
            [self._program, "--nofork", "--nopid", *as_root, "--config", config], self._listening
        )
        if self._anope:
            home = self.folder / "anope"
            folders = [f"--confdir={home}", f"--dbdir={home}", f"--logdir={home}/logs"]
            self._launch(
                [self._anope, "--nofork", *folders, "--modulesdir=/usr/lib/anope"],
                self._offers_sasl,
            )

    def stop(self):
        if len(self._processes) > 1:
            # Anope saves its accounts as it goes.
            self.thaw()
            self._processes[1].terminate()
            self._processes[1].wait(30)
        super().stop()

    def _offers_sasl(self):
        with socket.create_connection((self.host, self.port), 30) as probe:
            probe.sendall(b"CAP LS 302\r\nQUIT\r\n")
            return b"PLAIN" in probe.makefile("rb").read()


class Znc(Server):
    """A bouncer that is `nightref` on another server. A client logs in with `password`."""

    password = "nightref/home:hunter2"

    def __init__(self, folder: Path, server, *channels):
        self._program = program("znc")
        super().__init__(folder)
        self._config = f"""
Version = 1.8.2
ConnectDelay = 1
ServerThrottle = 0
<Listener plain>
    Host = {self.host}
    Port = {self.port}
    IPv6 = false
</Listener>
<User nightref>
    Pass = plain#hunter2
    Nick = nightref
    Ident = nightref
    <Network home>
        Server = {server.host} {server.port}
        FloodRate = -1
        {"".join(f"<Chan {channel}>{os.linesep}</Chan>{os.linesep}" for channel in channels)}
    </Network>
</User>
"""

    def start(self):
        # As root it waits half a minute, and no other user can reach pytest's folders.
        self._home = tempfile.TemporaryDirectory(prefix="nightref-znc-")
        home, identity = Path(self._home.name), {}
        (home / "configs").mkdir()
        (home / "configs" / "znc.conf").write_text(self._config)
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            identity = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in [home, *home.rglob("*")]:
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        self._launch(
            [self._program, "--foreground", "--datadir", home], self._listening, **identity
        )

    def stop(self):
        super().stop()
        self._home.cleanup()
