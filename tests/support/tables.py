"""The engine with several rooms and networks, for what one transcript cannot show."""

import re
from dataclasses import dataclass

from nightref._features.all import FEATURES
from nightref._rules.catalog import Catalog
from nightref._state.parts import LASTING, Parts
from nightref._store import Store
from nightref._store.sqlite import in_memory
from nightref._transcript.stage import Stage, StageNetwork
from nightref.adapter import Account, Message, plain_text


class Network(StageNetwork):
    """People are in the rooms where they have spoken."""

    def __init__(self):
        super().__init__()
        self.rooms = {}

    def rooms_of(self, account):
        return self.rooms.get(account, ())


@dataclass
class Answers:
    letters: list

    def to(self, place):
        """All that a room or an account heard."""
        parcels = [letter.parcel for letter in self.letters]
        return "\n".join(_text(p) for p in parcels if place in (p.room, p.account))

    @property
    def text(self):
        return "\n".join(_text(letter.parcel) for letter in self.letters)

    @property
    def places(self):
        return sorted(letter.parcel.room or letter.parcel.account for letter in self.letters)

    @property
    def pictures(self):
        """By the room or account that got each."""
        parcels = [letter.parcel for letter in self.letters if letter.parcel.file]
        return {p.room or p.account: p.file.content for p in parcels if p.file.dimensions}

    @property
    def refused(self):
        return any(letter.parcel.refused for letter in self.letters)

    @property
    def notified(self):
        spans = [span for letter in self.letters for span in letter.parcel.spans]
        return sorted({span.account for span in spans if span.style == "mention"})

    @property
    def code(self):
        return re.search(r"code (\w{4}-\w{4}-\w{4})", self.text)[1]


def _text(parcel):
    if parcel.file and parcel.file.dimensions:
        return f"{plain_text(parcel.spans)} [picture]"
    return plain_text(parcel.spans) + (f"\n{parcel.file.content.decode()}" if parcel.file else "")


class Tables:
    """Accounts and rooms that start with `@` or `!` are on Matrix, and the others on IRC."""

    def __init__(self, database=None, catalog=None, *, plugins=()):
        self.store = Store(database or in_memory())
        self.stage = Stage(self.store, catalog or Catalog(FEATURES, extra=plugins))
        self.stage.now = self.stage.services.started = 1_800_000_000.0
        with self.store.database.transaction():
            ids = self.store.rooms.register([("irc", "home", None), ("matrix", "home", None)])
        self.irc, self.matrix = ids
        self.stage.networks.update({id: Network() for id in ids})

    def say(self, who, text, room="#lodge", *, dice=None, login=None, bugs=0, **more):
        network = self.matrix if who.startswith("@") else self.irc
        adapter = self.stage.networks[network]
        account = Account(who, more.pop("name", who.lstrip("@")), login)
        adapter.people[account.name.lower()] = account
        if room:
            adapter.rooms.setdefault(who, set()).add(room)
        if dice is not None:
            self.stage.dice.load(dice)
        letters = self.stage.hear(Message(account, room, text, **more), network)
        assert self.stage.dice.finish() is None
        return self._answers(letters, bugs)

    def whisper(self, who, text, **more):
        return self.say(who, text, None, **more)

    def wait(self, seconds, *, bugs=0):
        return self._answers(self.stage.advance(self.stage.now + seconds), bugs)

    def lodge(self, ruleset="dead-of-night"):
        for who, text in (
            ("gm", f"!campaign new Lodge {ruleset}"),
            ("ida", "!char new Ida"),
            ("bram", "!char new Bram"),
        ):
            assert not self.say(who, text).refused
        return self

    def campaign(self, id=1):
        return self.stage.services.campaign(id)

    def stored(self, id=1):
        """All of a campaign that undo takes back, as the store has it."""
        document = Parts(self.store.campaigns.parts(id)).document()
        return {key: part for key, part in document.items() if not key.startswith(LASTING)}

    def _answers(self, letters, bugs):
        found, self.stage.bugs = self.stage.bugs, []
        if len(found) > bugs:
            raise found[0]
        assert len(found) == bugs
        return Answers(letters)
