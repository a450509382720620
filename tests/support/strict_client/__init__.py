"""A Matrix client in strict cross-signing mode, run under Node."""

import asyncio
import json
import os
import shutil
from pathlib import Path

from tests.support.processes import missing

_HERE = Path(__file__).parent


class StrictClient:
    """Use it as `async with StrictClient(synapse, user) as client`."""

    def __init__(self, synapse, user):
        if not shutil.which("node"):
            missing("Node.js", "install version 20 or later, then run scripts/test")
        if not (_HERE / "node_modules" / "@matrix-org").exists():
            missing("The strict Matrix client", "run `npm install` in tests/support/strict_client")
        self._command = ["node", _HERE / "client.js", synapse.url, user.id, user.device]
        self._token = user.token

    async def __aenter__(self):
        self._process = await asyncio.create_subprocess_exec(
            *self._command,
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env={**os.environ, "MATRIX_TOKEN": self._token},
        )
        try:
            await self._answer()
        except BaseException:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_):
        if self._process.returncode is None:
            self._process.kill()
        await self._process.wait()

    async def say(self, room, text, *to):
        return await self._ask(room=room, say=text, to=to)

    async def send(self, room, kind, content, *to):
        return await self._ask(room=room, say="", type=kind, content=content, to=to)

    async def read(self, room, sender):
        """The content of the sender's next message, or {"error": why} if it is not trusted."""
        return await self._ask(room=room, read=sender)

    async def history(self, room):
        """The bundle of keys that it would hand to someone whom it invites."""
        return await self._ask(room=room, history=True)

    async def _ask(self, **request):
        self._process.stdin.write(json.dumps(request).encode() + b"\n")
        return await self._answer()

    async def _answer(self):
        return json.loads(await asyncio.wait_for(self._process.stdout.readline(), 60))
