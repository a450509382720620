"""The public API for an adapter that shows tables as pages.

A link's token decides the edition. What its reader may not know is never in the `Page`, so an
adapter can show all that it is given. Every string is literal text, for the adapter to escape.
"""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

from nightref._base.messages import File, Message
from nightref._base.spans import Faces, Span

__all__ = [
    "Action",
    "Card",
    "Choice",
    "Clock",
    "Entry",
    "Faces",
    "Game",
    "HouseRule",
    "Link",
    "Meter",
    "Night",
    "Order",
    "Page",
    "Pages",
    "Scene",
    "Screen",
    "Seat",
    "Series",
    "Sheet",
    "Story",
    "Unavailable",
]


@dataclass(frozen=True, slots=True)
class Link:
    """What a token opens."""

    campaign: int
    """Its number, as `Pages.watch` gives it."""
    gm: bool
    """It is a GM's, and opens the secrets."""
    personal: bool = False
    """It is one person's, who can give commands with it. A GM's always is."""


@dataclass(frozen=True, slots=True)
class Choice:
    """A part of a command that the reader picks."""

    label: str
    """What is picked."""
    options: Mapping[str, str]
    """Each as it is shown, and the words that it adds to the command."""
    several: bool = False
    """Any number may be picked, and not just one."""


@dataclass(frozen=True, slots=True)
class Action:
    """Something that the reader can do, with `Pages.act`."""

    label: str
    """For its button."""
    command: str
    """Without the prefix. The choices follow it in order, and then the blank."""
    aloud: bool = False
    """It is said at the table, and not in private."""
    offer: str | None = None
    """A `Message.offer` to send in place of the command, so that it lapses."""
    choices: tuple[Choice, ...] = ()
    """What there is to pick."""
    blank: str = ""
    """What there is to type, as in `TEXT`. What may be left out is in square brackets."""
    preview: str = ""
    """A private command that takes the same words, and tells what to expect."""


@dataclass(frozen=True, slots=True)
class Card:
    """One of a list of things: a handout, a planned scene, a request."""

    title: str
    """Its name."""
    text: str = ""
    """It may have several lines."""
    picture: str | None = None
    """A key for `Pages.picture_in`."""
    tag: str = ""
    """A word on how it stands."""
    current: bool = False
    """It is the open scene, or something that holds up the game."""
    notes: "tuple[str | Card, ...]" = ()
    """A GM's, line by line. In the open scene, a line that is a command has actions."""
    actions: tuple[Action, ...] = ()
    """What the reader can do with it."""


@dataclass(frozen=True, slots=True)
class Meter:
    """Where a track stands."""

    name: str
    """The track's."""
    value: int
    """With any `Track.extra`."""
    minimum: int
    """The lowest that it goes."""
    maximum: int | None
    """The highest, if there is one."""
    thresholds: tuple[int, ...]
    """Those within its range, from low to high."""
    actions: tuple[Action, ...] = ()
    """A GM's, to move it."""


@dataclass(frozen=True, slots=True)
class Clock:
    """A progress clock."""

    name: str
    """As the GM gave it."""
    size: int
    """How many segments it has."""
    filled: int
    """How many of them are full."""
    secret: bool
    """The table has not been shown it."""
    actions: tuple[Action, ...]
    """A GM's, to move it."""


@dataclass(frozen=True, slots=True)
class Order:
    """The turn order."""

    round: int
    """From 1."""
    names: tuple[str, ...]
    """Those who can act, in order."""
    turn: int | None
    """The place among them of the one whose turn it is, from 0."""


@dataclass(frozen=True, slots=True)
class Sheet:
    """A character. In the players' edition, a secret one has only the facts that were revealed."""

    name: str
    """As this reader knows it."""
    kind: str | None
    """None where it is a secret: the caretaker may be a monster."""
    player: str | None
    """Who plays it. None for the GM's."""
    secret: bool
    """It is the GM's."""
    known: bool
    """The table has heard the name."""
    present: bool
    """It is the GM's, and in the scene."""
    out: bool
    """It has fallen, as far as this reader knows."""
    called: str | None
    """The check that it has still to roll, unless its player is away."""
    meters: tuple[Meter, ...]
    """Its tracks, unless they are secret from this reader."""
    facts: tuple[tuple[str, int | str], ...]
    """Each label, and its value."""
    lists: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The facts `Items` and `Conditions` again, one by one."""
    portrait: str | None = None
    """A key for `Pages.picture_in`."""
    played: bool = False
    """The reader plays it now."""
    actions: tuple[Action, ...] = ()
    """Such as taking it, or for a GM bringing it in."""


@dataclass(frozen=True, slots=True)
class Scene:
    """A scene, open or past."""

    number: int
    """From 1."""
    title: str
    """As the GM gave it."""


@dataclass(frozen=True, slots=True)
class Series:
    """One track through the story. Of a long one, each interval's lowest, highest and last."""

    owner: str | None
    """A character's name, or None for a shared track."""
    secret: bool
    """Its owner is one of the GM's."""
    now: Meter
    """Where it stands."""
    steps: tuple[tuple[int, int], ...]
    """An entry's number and the value from then on. The first is where the track began."""


@dataclass(frozen=True, slots=True)
class HouseRule:
    """A setting, with its values as `!rules set` takes them."""

    key: str
    """Its name."""
    help: str
    """What it means."""
    value: str
    """As it stands."""
    default: str
    """What `!rules reset` would make it."""
    choices: tuple[str, ...]
    """Empty if the value is typed freely."""
    chosen: tuple[str, ...] | None
    """For a rule that holds several of its choices: which."""
    is_number: bool = False
    """Only a whole number will do."""


@dataclass(frozen=True, slots=True)
class Game:
    """All that needs the ruleset to be read."""

    title: str
    """The ruleset's."""
    prefix: str
    """What a command starts with."""
    scene: Scene | None
    """The open scene."""
    meters: tuple[Meter, ...]
    """The shared tracks."""
    sheets: tuple[Sheet, ...]
    """The characters that this reader knows of, oldest first."""
    lists: Mapping[str, tuple[str, ...]]
    """Clues and the like, by their heading."""
    series: tuple[Series, ...]
    """Tracks that have moved, for a graph."""
    scenes: Mapping[int, Scene]
    """The latest hundred, in order, by the number of the entry that opened each."""
    requests: tuple[str, ...]
    """What waits for approval. Only a GM's edition has these."""
    house_rules: tuple[HouseRule, ...]
    """Only a GM's edition has these."""
    clocks: tuple[Clock, ...] = ()
    """Those that this reader may see."""
    order: Order | None = None
    """None unless a round is running."""
    awaited: tuple[Card, ...] = ()
    """Who is still to roll or to post."""
    handouts: tuple[Card, ...] = ()
    """Those that this reader has been shown. A GM has all."""
    other_lists: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """`lists` without the clocks, the order and the handouts."""
    more_series: bool = False
    """More tracks have moved than `series` has room for."""


@dataclass(frozen=True, slots=True)
class Night:
    """The next game night."""

    start: datetime
    """When it begins."""
    repeats: str | None
    """How often, in words. None for a single night."""
    answers: Mapping[str, tuple[str, ...]]
    """Who has said `yes`, `maybe` and `no`."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A line of the log, or a kept post."""

    number: int
    """One that the table cannot read at all has the number of the entry before it."""
    time: datetime
    """When it happened."""
    spans: tuple[Span, ...]
    """What this reader was told."""
    undone: bool
    """It has been taken back."""
    secret: bool
    """The table cannot read all of it."""
    opens_scene: bool
    """A scene began with it."""
    citation: str = ""
    """`#12`, or `#12+` for one without a number of its own. A post has none."""
    address: str = ""
    """For `Pages.story`: letters and digits. That of an entry with a number is its number."""
    speaker: str | None = None
    """For a post: whose it is."""
    pictures: tuple[str, ...] = ()
    """Keys for `Pages.picture_in`."""


@dataclass(frozen=True, slots=True)
class Seat:
    """What only the owner of a personal link has."""

    name: str
    """Theirs."""
    private: tuple[Entry, ...]
    """The latest whispers and private notes that they may read, newest first."""
    offers: tuple[Card, ...] = ()
    """What waits for them."""
    checks: tuple[Action, ...] = ()
    """For their character, the usual one first. The choice `Stat` has the sheet's labels."""
    spends: tuple[Action, ...] = ()
    """What the game lets their character buy now."""
    speech: Action | None = None
    """Posting as a character."""


@dataclass(frozen=True, slots=True)
class Screen:
    """What a GM runs the game with."""

    actions: tuple[Action, ...]
    """Such as the next scene, and undo."""
    requests: tuple[Card, ...]
    """What waits for approval."""
    calls: tuple[Action, ...]
    """Calling for each check, the usual one first."""
    notes: tuple[str, ...]
    """The scenario's, line by line."""
    scenes: tuple[Card, ...]
    """The planned ones."""
    tables: tuple[Card, ...]
    """The first 200 random tables, and the decks."""
    portrait: Action | None
    """To give with a picture."""


@dataclass(frozen=True, slots=True)
class Page:
    """A table as it stands, for one reader. Times are in the table's zone."""

    name: str
    """The campaign's."""
    for_gm: bool
    """It is a GM's edition, with the secrets."""
    gms: tuple[str, ...]
    """Their names."""
    paused: bool
    """By a GM, or by an X-card."""
    ended: bool
    """It runs in no room."""
    game: Game | None
    """None while the campaign is frozen."""
    night: Night | None
    """The next one, if any is planned."""
    lines: tuple[str, ...]
    """What must never appear."""
    veils: tuple[str, ...]
    """What stays off screen."""
    log: tuple[Entry, ...]
    """The latest entries, newest first."""
    recent: tuple[Entry, ...] = ()
    """The latest entries and posts together, newest first."""
    recording: bool = False
    """Posts are being kept."""
    seat: Seat | None = None
    """For a personal link."""
    screen: Screen | None = None
    """For a GM's link, while the game runs."""


@dataclass(frozen=True, slots=True)
class Story:
    """A page of the story, or of what a search found, for one reader."""

    name: str
    """The campaign's."""
    for_gm: bool
    """It is a GM's edition, with the secrets."""
    scenes: Mapping[int, Scene]
    """Up to a hundred around this page, by the number of the entry that opened each."""
    scene: int | None
    """Which of those it is in."""
    entries: tuple[Entry, ...]
    """Oldest first. What a search found is newest first."""
    earlier: str | None
    """The address of the page before."""
    later: str | None
    """The address of the page after."""
    left_off: str | None
    """For a personal link: the address of the first thing since they last spoke at the table."""
    problem: str | None
    """What is wrong with the address or the words."""


class Unavailable(Exception):
    """A page cannot be had now. The text tells its reader why."""


class Pages(Protocol):
    """What `Host.pages` gives. None means that a token opens nothing, or no longer does."""

    def find(self, token: str) -> Link | None:
        """A quick look at a token."""

    async def read(self, token: str) -> Page | None:
        """The table as it stands."""

    async def story(self, token: str, address: str = "", words: str = "") -> Story | None:
        """The page that has an `Entry.address`, or with `words`, what has them before there."""

    async def chronicle(self, token: str) -> File | None:
        """The whole story, as Markdown. It can be slow."""

    async def book(self, token: str, format: Literal["html", "epub"]) -> File | None:
        """The same as a book."""

    async def picture(self, token: str) -> File | None:
        """One picture. Its token is its own, from `Adapter.picture_url`, and opens nothing else."""

    async def picture_in(self, token: str, key: str) -> File | None:
        """One of the campaign's pictures. Serve only a key that this link has been given."""

    async def act(self, token: str, message: Message, *, aloud: bool = False) -> int:
        """Give one command, or take an offer, as the owner of a personal link.

        It is private, unless `aloud`. The result is how many parcels will answer it. They are for
        the message's sender, so make up an account for each message. A `Message.id` counts once.
        """

    async def submit(self, token: str, message: Message) -> bool:
        """`act` in private, and say whether to await an answer."""

    def watch(self, changed: Callable[[Set[int]], None]) -> None:
        """Have a function told which campaigns may have changed, or lost a link."""
