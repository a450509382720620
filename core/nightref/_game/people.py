"""Finding the people in a campaign's rooms by name, whether or not they have a seat."""

from functools import lru_cache

from nightref._base.errors import Refusal
from nightref._campaign.campaign import Campaign
from nightref._campaign.players import Player
from nightref._game.services import Services
from nightref._parsing.names import named, pick_name
from nightref._parsing.words import clean, fold, shorten
from nightref._store.people import AccountRow


def find_player(services: Services, campaign: Campaign, name: str) -> Player:
    """Whoever goes by a name in the campaign's rooms now, or else went by it last."""
    store, name = services.store, name.rstrip(":")
    people: dict[int, str] = {}
    for room in store.rooms.playing(campaign.id):
        adapter = services.networks.get(room.network)
        found = adapter and (
            adapter.find(room.key, name) or adapter.find(room.key, name.lstrip("@"))
        )
        if found:
            account, _ = store.people.meet(room.network, found.id, shown_name(found.name))
            people[account.person] = account.name
    if not people:
        members = members_of(campaign)
        by_id = {a.person: a.name for a in members if a.key.lower() == name.lower()}
        names = dict.fromkeys(account.name for account in members)
        if not by_id and not named(name, names):
            raise Refusal(
                'I know nobody here called "{name}". Have they spoken yet?', name=shorten(name)
            )
        wanted = "" if by_id else fold(pick_name(name, names, "person"))
        people = by_id or {a.person: a.name for a in members if fold(a.name) == wanted}
    if len(people) > 1:
        raise Refusal('Several people go by "{name}". Use their full address.', name=shorten(name))
    return campaign.roster.admit(*people.popitem())


def members_of(campaign: Campaign) -> list[AccountRow]:
    """The accounts that have spoken in the campaign's rooms."""
    rooms = campaign.store.rooms.playing(campaign.id)
    return [account for room in rooms for account in campaign.store.people.members(room.id)]


@lru_cache(1024)
def shown_name(name: str) -> str:
    """A name from a network, fit to store and to say."""
    return shorten(clean(name), 60) or "someone"
