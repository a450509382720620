"""What commands work with, and where a command came from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from nightref._base.messages import Account, Message
from nightref._base.model import Model
from nightref._campaign.cache import Cache
from nightref._campaign.campaign import Campaign
from nightref._campaign.catalog import Catalog
from nightref._campaign.quota import Quota
from nightref._commands.load import Load
from nightref._dice import Die, secure_die
from nightref._parsing.words import clean, fold, listed, matches, shorten
from nightref._scenarios.library import Library
from nightref._store import Store
from nightref._store.campaigns import Heading
from nightref._store.people import AccountRow, PersonRow
from nightref._store.rooms import RoomRow
from nightref.adapter import Adapter

CHOICE_SECONDS = 1800


class Profile(Model):
    """What a person has set for themselves, at every table. This is a stored format."""

    timezone: str | None = None
    quiet: tuple[int, int] | None = None
    """From and to, in minutes after midnight."""
    macros: dict[str, str] = {}


@dataclass
class Services:
    store: Store
    catalog: Catalog
    networks: Mapping[int, Adapter[Any]]
    started: float
    operators: frozenset[str] = frozenset()
    """In lower case."""
    die: Die = secure_die
    campaigns_from: tuple[str, ...] | None = None
    """Patterns, in lower case, for the logins that may start campaigns. None lets anyone."""
    campaigns_per_person: int = 0
    is_stuck: Callable[[int, str | None, str | None], bool] = lambda *_: False
    """Whether a network's room or account cannot be reached now."""
    waiting: Callable[[], int] = int
    """How many messages have still to be delivered."""
    cache: Cache = field(default_factory=Cache)
    load: Load = field(default_factory=Load)
    timer_load: Load = field(default_factory=Load)
    x_cards: dict[int, int] = field(default_factory=dict)
    """The `Runner.arrival` of each campaign's latest."""
    chosen: dict[int, tuple[int, float]] = field(default_factory=dict)
    """For a person at several tables: the campaign that they mean in private, and until when."""
    scenarios: Library = field(init=False)
    quota: Quota = field(init=False)

    def __post_init__(self) -> None:
        self.scenarios = Library(self.catalog)
        self.quota = Quota(self.store.tallies)

    def is_operator(self, account: Account) -> bool:
        return (account.login or "").lower() in self.operators

    def campaign(self, id: int | None, *, to_read: bool = False) -> Campaign | None:
        """One that is only `to_read` comes straight from the store, and any thread may have it."""
        heading = None if id is None else self.store.campaigns.heading(id)
        cache = None if to_read else self.cache
        return Campaign(self.store, self.catalog, heading, cache) if heading else None

    def rooms_of(self, campaign: int) -> list[str]:
        """The names of the rooms where it runs, or else of those that keep it."""
        rooms = self.store.rooms.playing(campaign) or self.store.rooms.keeping(campaign)
        adapters = [(self.networks.get(room.network), room.key) for room in rooms]
        return [shorten(clean(a.room_name(key) if a else key), 60) for a, key in adapters]

    def title_of(self, campaign: Campaign | Heading) -> str:
        """Its name and its rooms, for someone who may be in several campaigns."""
        rooms = listed(self.rooms_of(campaign.id))
        return f"{campaign.name} in {rooms}" if rooms else campaign.name

    def profile(self, person: int | None) -> Profile:
        text = "{}" if person is None else self.store.people.profile(person)
        return Profile.model_validate_json(text)


@dataclass(slots=True)
class Origin:
    message: Message
    room: RoomRow
    account: AccountRow
    person: PersonRow
    rolls: str
    """The stored record of this account's rolls in this room."""
    counted_as: AccountRow
    """The account that the rate limit counts. A page's form has a new one for each command."""

    @property
    def sender_key(self) -> tuple[int, str]:
        return self.counted_as.network, self.counted_as.key

    @property
    def private(self) -> bool:
        return self.message.room is None

    @property
    def from_page(self) -> bool:
        """Its answers go there, even if it counts as said in a room."""
        return self.account is not self.counted_as

    @property
    def overheard(self) -> bool:
        """A room saw it typed."""
        return not (self.private or self.from_page)


def campaigns_of(services: Services, origin: Origin, *, watched: bool = False) -> list[Campaign]:
    """The campaigns that a private command could mean: those where the sender has a seat.

    With no seat, or with `watched`, also those that run in the rooms that they are in.
    """
    ids = services.store.campaigns.seating(origin.person.id)
    if watched or not ids:
        for account in services.store.people.accounts(origin.person.id):
            adapter = services.networks.get(account.network)
            for key in adapter.rooms_of(account.key) if adapter else ():
                room = services.store.rooms.find(account.network, key)
                if room and room.campaign and room.campaign not in ids:
                    ids.append(room.campaign)
    return [campaign for id in sorted(ids) if (campaign := services.campaign(id))]


def numbered(services: Services, options: list[Campaign]) -> str:
    return ", ".join(f"{n}. {services.title_of(each)}" for n, each in enumerate(options, 1))


def campaigns_meant(services: Services, options: list[Campaign], typed: str) -> list[Campaign]:
    """Those that fit a number from `numbered`, a name, a room, or a name and a room."""
    typed = typed.strip('". ')
    if by_number := [each for n, each in enumerate(options, 1) if typed == str(n)]:
        return by_number
    names = {}
    for each in options:
        rooms = services.rooms_of(each.id)
        # In private a sign before the first word is taken for a prefix, as in `#lodge`.
        bare = [room.lstrip("#!&") for room in rooms]
        names[each] = [each.name, services.title_of(each), *rooms, *bare]
    named = [each for each in options if fold(typed) == fold(each.name)]
    whole = [each for each in options if fold(typed) in map(fold, names[each])]
    return named or whole or [each for each in options if matches(typed, names[each])]
