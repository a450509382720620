"""Heisenbridge, between a Synapse of its own and an IRC server."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

from tests.support.matrix import eventually
from tests.support.processes import PEERS, free_port, missing
from tests.support.synapse import Synapse

PYTHON = PEERS / "heisenbridge/bin/python"
USER = "@heisenbridge:localhost"
NICK = "bridge"


class Heisenbridge(ExitStack):
    """With its default settings. `synapse` is its homeserver, and `owner` a user there."""

    def __init__(self, folder: Path):
        super().__init__()
        if not PYTHON.exists():
            missing("Heisenbridge", "run scripts/test-peers")
        self._folder = folder
        self._log = folder / "heisenbridge.log"

    async def start(self):
        registration = str(self._folder / "heisenbridge.yaml")
        command = [PYTHON, "-m", "heisenbridge", "-c", registration]
        subprocess.run([*command, "--generate", "-p", str(free_port())], check=True)
        self.synapse = self.enter_context(
            Synapse(self._folder / "synapse", app_service_config_files=[registration])
        )
        self.owner = self.synapse.register("Owner")
        with self._log.open("w") as log:
            command += ["--owner", self.owner.id, self.synapse.url]
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        await eventually(lambda: "bridge is now running" in self._log.read_text())

    async def connect(self, owner, server):
        """Join an IRC server, as its owner would have it do."""
        control = await owner.accept_invitation()
        await owner.ask(control, "ADDNETWORK home", "added")
        await owner.ask(control, f"ADDSERVER home {server.host} {server.port}", "added")
        await owner.say(control, "OPEN home")
        self._owner, self._network = owner, await owner.accept_invitation()
        await self.order(f"NICK {NICK}", "Nickname set")
        await self.order("CONNECT", "Welcome")

    async def order(self, command, answer):
        await self._owner.ask(self._network, command, answer)

    async def plumb(self, member, room, channel):
        await member.invite(room, USER)
        await self.order(f"PLUMB {room} {channel}", "Plumbed")
