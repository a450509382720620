"""The health address and Prometheus metrics. They name no person, room or campaign."""

import json
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager

from aiohttp import web

from nightref._base.errors import SetupError
from nightref._runtime.bot import Bot
from nightref._runtime.config import Health


@asynccontextmanager
async def serve_health(
    settings: Health, state: Callable[[], tuple[str, Bot | None]]
) -> AsyncIterator[None]:
    """`state` gives the process's role, and its bot if it is playing."""

    async def health(_: web.Request) -> web.Response:
        role, bot = state()
        networks = _networks(bot) if bot else {}
        store_works = _store_works(bot) if bot else role == "standby"
        well = store_works and all(networks.values())
        facts = {"ok": well, "role": role, "store": store_works, "networks": networks}
        return web.json_response(facts, status=200 if well else 503)

    async def metrics(_: web.Request) -> web.Response:
        kind = "text/plain; version=0.0.4; charset=utf-8"
        return web.Response(body="".join(_metrics(*state())), headers={"Content-Type": kind})

    app = web.Application()
    app.add_routes([web.get("/health", health), web.get("/metrics", metrics)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, *settings.address).start()
        except OSError as error:
            raise SetupError(
                f"Cannot listen on {settings.listen}: {error.strerror}."
                " Choose another address for `listen` in [health]."
            ) from None
        yield
    finally:
        await runner.cleanup()


def _networks(bot: Bot) -> dict[str, bool]:
    pairs = zip(bot.config.networks, bot.adapters.values(), strict=True)
    return {f"{network.kind}.{network.name}": adapter.connected for network, adapter in pairs}


def _store_works(bot: Bot) -> bool:
    return bot.store.database.connected and not bot.writer.failing


def _metrics(role: str, bot: Bot | None) -> Iterator[str]:
    yield _metric("playing", "1 if this process is the writer.", bot is not None)
    yield _metric("standby", "1 if it is ready to take over.", role == "standby")
    if bot is None:
        return
    yield _metric("store_up", "1 if the store can be written.", _store_works(bot))
    yield _heading("network_up", "1 if the network is connected.")
    for name, connected in _networks(bot).items():
        label = json.dumps(" ".join(name.split()), ensure_ascii=False)
        yield f"nightref_network_up{{network={label}}} {int(connected)}\n"
    yield _metric("messages_heard_total", "Commands and talk.", bot.heard)
    yield _metric("messages_sent_total", "Messages handed to a network.", bot.outbox.sent)
    yield _metric("bugs_total", "Commands and timers that met a bug.", bot.bugs)
    yield _metric("commits_total", "Transactions stored.", bot.writer.commits)
    yield _metric("commit_seconds_total", "Time spent in those transactions.", bot.writer.seconds)
    yield _metric("writer_waiting", "Jobs that wait for the store.", bot.writer.waiting)
    yield _metric("outbox_waiting", "Messages that wait to be delivered.", bot.outbox.waiting)


def _heading(name: str, meaning: str) -> str:
    kind = "counter" if name.endswith("_total") else "gauge"
    return f"# HELP nightref_{name} {meaning}\n# TYPE nightref_{name} {kind}\n"


def _metric(name: str, meaning: str, value: float) -> str:
    number = int(value) if isinstance(value, bool) else value
    return f"{_heading(name, meaning)}nightref_{name} {number}\n"
