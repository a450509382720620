"""A game that only counts, and a network that the test works by hand."""

import asyncio
import resource
from datetime import timedelta

from nightref import Model, Ruleset, Table
from nightref._features.all import FEATURES
from nightref._rules.catalog import Catalog
from nightref._runtime.config import BotSettings, Config, NetworkConfig
from nightref._runtime.service import Service
from nightref.adapter import Account, Adapter, Message, Unreachable, plain_text
from tests.support.irc import until
from tests.support.processes import run_nightref


class Count(Model):
    added: int = 0
    rung: int = 0


tally = Ruleset("tally", Count)


@tally.command
def add(t: Table[Count, Model], word: str, *, ms: int = 0) -> None:
    """Count a word, and with `ms` ring it that much later."""
    t.state.added += 1
    t.say(f"added {word} as {t.state.added}.")
    if ms:
        t.after(timedelta(milliseconds=ms), ring, word)


@tally.timer
def ring(t: Table[Count, Model], word: str) -> None:
    t.state.rung += 1
    t.say(f"rang {word} as {t.state.rung}.")


class Wire(Adapter):
    """Places in `dead` are unreachable, and those in `stuck` hold a send until they leave it."""

    Config = Model

    def __init__(self, config, host):
        super().__init__(config, host)
        self.parcels, self.tries, self.receipts = [], [], None
        self.dead, self.stuck = set(), set()
        self.on_air = False

    async def run(self):
        self.on_air = True
        try:
            await asyncio.Future()
        finally:
            self.on_air = False

    async def send(self, parcel):
        place = parcel.room or parcel.account
        self.tries.append(parcel)
        await until(lambda: place not in self.stuck, None)
        if place in self.dead:
            raise Unreachable
        self.parcels.append(parcel)
        if self.receipts is None:
            return None
        self.receipts.append(asyncio.Future())
        return self.receipts[-1]

    def say(self, text, room="#a", who="gm", **more):
        return self.host.hear(Message(Account(who, who), room, text, **more))

    def lines(self, place="#a"):
        texts = [plain_text(p.spans) for p in self.parcels if place in (p.room, p.account)]
        return [line for text in texts for line in text.split("\n")]

    async def hears(self, text, place="#a"):
        return await until(lambda: next((s for s in self.lines(place) if text in s), None))

    async def ask(self, text, room="#a", who="gm"):
        before = len(self.lines(room or who))
        self.say(text, room, who)
        return " ".join(await until(lambda: self.lines(room or who)[before:]))

    async def open_table(self, *rooms):
        for room in rooms or ["#a"]:
            assert "Lodge" in await self.ask("!campaign new Lodge tally", room)
        self.parcels.clear()
        self.tries.clear()


class WithTally(Config):
    def catalog(self):
        return Catalog(FEATURES, extra=[tally])


def configure(data, url, *, adapter=Wire, **settings):
    settings = BotSettings(database=url, limits={"commands_per_minute": 0}, **settings)
    return WithTally(data, settings, [NetworkConfig("wire", "home", adapter, Model())])


class Running:
    def __init__(self, config):
        self.service = Service(config)
        self.task = asyncio.create_task(self.service.run())

    async def playing(self):
        await until(lambda: self.service.bot or self.task.done())
        self.bot = self.service.bot or self.task.result()
        (self.wire,) = self.bot.adapters.values()
        self.database = self.bot.store.database
        await until(lambda: self.wire.on_air)
        return self

    async def settled(self):
        await until(lambda: not (self.bot.writer.waiting or self.bot.outbox.waiting))

    async def stop(self):
        self.service.stop()
        await asyncio.wait_for(self.task, 300)

    async def abort(self):
        """Stop without waiting for any delivery."""
        self.task.cancel()
        await asyncio.gather(self.task, return_exceptions=True)


def nightref(*arguments, stdin="", largest_file=None, **options):
    """Run the command line. Whatever happens, it must not be a traceback."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))

    if largest_file is not None:
        options["preexec_fn"] = limit
    done = run_nightref(*arguments, input=stdin, merged=True, **options)
    assert "Traceback" not in done.stdout, done.stdout
    return done


def write_config(folder, url=None, more=""):
    folder.mkdir(exist_ok=True)
    database = f'database = "{url}"\n' if url else ""
    (folder / "nightref.toml").write_text(f'data = "data"\n{database}{more}')
    return folder / "nightref.toml"
