"""Ergo and the bouncer soju, which `scripts/test-peers` installs, on loopback."""

import re
import subprocess
from pathlib import Path

from tests.support.irc_servers import Server
from tests.support.processes import PEERS, missing

_DEBIAN = PEERS / "debian"


def _program(name):
    path = _DEBIAN / "usr/bin" / name
    if not path.exists():
        missing(name, "scripts/test-peers")
    return path


class Ergo(Server):
    """With its stock settings, but for its pace, which it keeps only with `stock_limits`."""

    def __init__(self, folder: Path, *, stock_limits=False):
        self._program = _program("ergochat")
        super().__init__(folder)
        config = (_DEBIAN / "etc/ergochat/ircd.yaml").read_text()
        config = re.sub(r'(?m)^ *"\[::1\]:6667":.*', "", config)
        config = config.replace('"127.0.0.1:6667":', f'"{self.host}:{self.port}":')
        config = config.replace("/var/lib/ergochat", str(folder))
        config = re.sub("/(etc|usr/share)/ergochat", lambda path: f"{_DEBIAN}{path[0]}", config)
        if not stock_limits:
            config = re.sub(r"(?ms)^(fakelag:.*?enabled:) true", r"\1 false", config, count=1)
        (folder / "ircd.yaml").write_text(config)

    def start(self):
        self._launch([self._program, "run", "--conf", "ircd.yaml"], self._listening)


class Soju(Server):
    """A bouncer that is `nightref` on another server. A client logs in with `login`."""

    login = {"username": "bot/home", "password": "hunter2"}

    def __init__(self, folder: Path, server):
        self._program, self._control = _program("soju"), _program("sojuctl")
        super().__init__(folder)
        self._upstream = f"irc+insecure://{server.host}:{server.port}"
        # The admin socket's path is relative, because pytest's folders are too long for one.
        (folder / "soju.conf").write_text(
            "db sqlite3 soju.db\nhostname bouncer.example.org\n"
            f"listen unix+admin://admin\nlisten irc+insecure://{self.host}:{self.port}\n"
        )

    def section(self, *channels, **options):
        keys = "".join(f'{key} = "{value}"\n' for key, value in self.login.items())
        return super().section(*channels, **options) + keys

    def start(self):
        self._launch([self._program, "-config", "soju.conf"], self._listening)
        self._order("user create -username bot -password hunter2")
        self._order(f"user run bot network create -name home -nick nightref -addr {self._upstream}")

    def _order(self, words):
        command = [self._control, "-config", "soju.conf", *words.split()]
        subprocess.run(command, cwd=self.folder, check=True, capture_output=True)
