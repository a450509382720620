"""Campaigns as an operator sees them: names, rooms and sizes, and nothing of the game."""

from nightref._base.errors import Refusal
from nightref._parsing.words import fold, shorten
from nightref._store import Store
from nightref._store.campaigns import Heading
from nightref._store.rooms import RoomRow

_LISTED = 10


def choose_campaign(store: Store, typed: str) -> Heading:
    """By its number, or by its whole name if no other has it."""
    headings, typed = store.campaigns.headings(), typed.strip('"')
    named = [heading for heading in headings if fold(heading.name) == fold(typed)]
    found = [heading for heading in headings if typed.removeprefix("#") == str(heading.id)]
    # Anyone can name a campaign after another's number, and so the number comes first.
    found = found or named
    if not found:
        raise Refusal(f'There is no campaign "{shorten(typed)}". Give its number or whole name.')
    if len(found) > 1:
        numbers = ", ".join(f"#{heading.id}" for heading in found[:_LISTED])
        raise Refusal(f"Several campaigns have that name. Give its number: {numbers}.")
    return found[0]


def describe_campaign(store: Store, heading: Heading) -> str:
    playing = store.rooms.playing(heading.id)
    rooms = ", ".join(room_name(store, room) for room in playing or store.rooms.keeping(heading.id))
    gms = ", ".join(row.name for row in store.campaigns.players(heading.id) if row.gm)
    pictures = store.campaigns.pictures_size(heading.id)
    return (
        f"#{heading.id} {heading.name} ({heading.ruleset}):"
        f" {'running' if playing else 'ended'} in {rooms or 'no room'}; GM {gms or 'nobody'};"
        f" {store.campaigns.size(heading.id) / 1000:,.0f} KB of state and rules,"
        f" {store.journal.count(heading.id):,} entries"
    ) + (f", {pictures / 2**20:.1f} MB of pictures" if pictures else "")


def room_name(store: Store, room: RoomRow) -> str:
    """As in `home/#lodge`."""
    return f"{store.rooms.networks()[room.network][1]}/{room.key}"
