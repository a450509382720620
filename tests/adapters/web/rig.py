"""A whole bot in the test's own loop, with a stand-in for chat and the real web adapter."""

import asyncio
import json
import re
from html.parser import HTMLParser

from nightref._runtime.bot import Bot
from nightref._runtime.config import BotSettings, Config, NetworkConfig
from nightref._store import Store
from nightref.adapter import Account, Adapter, Message, Model, plain_text
from nightref.pages import Card
from nightref_web import WebAdapter
from tests.support.irc import DEADLINE, until
from tests.support.processes import free_port

LODGE = [
    'gm: !campaign new "The Lodge" dead-of-night',
    "ida: !char new Ida identify=6 escape=7 assault=4",
    "gm: !scene start The cellar",
]


def link_in(text):
    return re.findall(r"https?://\S+", text)[-1]


def cards_in(holder, kind=Card):
    """Those of a page or a card, and all within them."""
    for card in getattr(holder, "cards", None) or getattr(holder, "items", ()):
        if isinstance(card, kind):
            yield card
        yield from cards_in(card, kind)


def card_named(page, id):
    return next(card for card in cards_in(page) if card.id == id)


class Chat(Adapter):
    Config = Model
    takes_files = True

    def __init__(self, config, host):
        super().__init__(config, host)
        self.heard = []

    async def run(self):
        await asyncio.Event().wait()

    async def send(self, parcel):
        file = parcel.file.content.decode() if parcel.file else ""
        self.heard.append((parcel.account or "table", plain_text(parcel.spans) + file))

    def find(self, room, name):
        return Account(name, name)


class Table:
    async def start(
        self, tidy, folder, *, commands_per_minute=0, database=None, more=(), port=0, **web
    ):
        self.origin = f"http://127.0.0.1:{(port := port or free_port())}"
        config = Config(folder, BotSettings(database=database))
        config.settings.limits.commands_per_minute = commands_per_minute
        section = WebAdapter.Config(listen=f"127.0.0.1:{port}", **web)
        config.networks += [
            NetworkConfig("chat", "chat", Chat, Model()),
            NetworkConfig("web", "web", WebAdapter, section),
            *more,
        ]
        self.bot = Bot(config, Store(tidy.enter_context(config.open_database(writer=True))))
        self.chat, self.web, *_ = self.bot.adapters.values()
        self._running = asyncio.create_task(self.bot.run())
        tidy.push_async_callback(self.stop)
        await until(lambda: self.web.connected)
        return self

    async def stop(self):
        self.bot.stop()
        await self._running

    async def say(self, *lines):
        """Lines as in a transcript. Gives what each place heard in answer."""
        before = len(self.chat.heard)
        for line in lines:
            name, private, text = re.fullmatch(r"(\w+)( \(private\))?: (.*)", line).groups()
            await self.chat.host.hear(Message(Account(name, name), None if private else "#", text))
            await self.bot.drain()
        heard = {}
        for place, text in self.chat.heard[before:]:
            heard[place] = f"{heard.get(place, '')} {text}".strip()
        return heard

    async def links(self, gm="gm"):
        heard = await self.say(f"{gm}: !page")
        return link_in(heard["table"]), link_in(heard[gm])

    async def own_link(self, name):
        return link_in((await self.say(f"{name}: !page me"))[name])

    async def read(self, link):
        return await self.web.host.pages.read(link[-32:])

    async def announced(self):
        await self.bot.drain()
        return [text for place, text in self.chat.heard if place == "table"]


class Document(HTMLParser):
    """A page's words, and what its house-rules form would send."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.fields, self._words = [], [], []
        self.feed(html)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.append((tag, attributes))
        self._name = attributes.get("name") if tag != "option" else self._name
        unticked = attributes.get("type") == "checkbox" and "checked" not in attributes
        sent = (tag == "input" and not unticked) or "selected" in attributes
        if sent and self._name.startswith(("seal", "rule.", "was.")):
            self.fields.append((self._name, attributes["value"]))

    def handle_data(self, data):
        self._words.append(data)

    @property
    def seal(self):
        return dict(self.fields)["seal"]

    @property
    def once(self):
        return next(a["value"] for _, a in self.tags if a.get("name") == "once")

    @property
    def answer(self):
        (answer,) = [a for _, a in self.tags if a.get("id") == "answer"]
        return answer

    def filled(self, **rules):
        kept = [(name, v) for name, v in self.fields if name.removeprefix("rule.") not in rules]
        for key, value in rules.items():
            kept += [(f"rule.{key}", v) for v in (value if isinstance(value, list) else [value])]
        return kept


async def event(stream):
    """The next update as a dict, "gone", or None at the stream's end."""
    async with asyncio.timeout(DEADLINE):
        while block := (await stream.content.readuntil(b"\n\n")).decode():
            if block.startswith("event: gone"):
                return "gone"
            if block.startswith("data: "):
                return json.loads(block[6:])
    return None
