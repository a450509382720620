"""An operator's controls, in chat and for the command line."""

from datetime import timedelta
from importlib.metadata import version

from nightref._base.errors import Refusal
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.speech import Code, joined
from nightref._parsing.durations import format_duration
from nightref._parsing.signature import Words
from nightref._parsing.words import fold, listed, shorten
from nightref._store import Store
from nightref._store.campaigns import Heading
from nightref._store.people import AccountRow
from nightref._store.rooms import RoomRow

_PAGE = 15

feature = Feature("admin", topic="admin")

_LISTED = 10


@feature.command(for_operators=True, taught={"admin": 10})
def admin_status(g: Game) -> None:
    """Show the networks, the campaigns and who is blocked. For an operator, in private."""
    _require_operator(g)
    store, names = g.store, g.store.rooms.networks()
    networks = [
        f"{'.'.join(names[id][:2])} is {'up' if adapter.connected else 'down'}"
        for id, adapter in g.services.networks.items()
    ]
    running, kept = store.campaigns.counts()
    blocked = [_account_name(g, account) for account in store.people.blocked()]
    g.voice.answer_here(
        f"nightref {version('nightref')}.",
        f"Up for {format_duration(timedelta(seconds=g.now - g.services.started))}.",
        f"{listed(networks)}. Campaigns: {running:,} running, {kept:,} in all.",
        f"Messages waiting: {g.services.waiting():,}.",
        f"Blocked: {shorten(', '.join(blocked), 1000) or 'nobody'}.",
    )


@feature.command(for_operators=True, taught={"admin": 20})
def admin_campaigns(g: Game, page: int = 1) -> None:
    """List every campaign, the busiest first. For an operator, in private.

    Example: !admin campaigns
    """
    _require_operator(g)
    usage = {
        heading: g.services.load.of(heading.id, g.now) for heading in g.store.campaigns.headings()
    }
    busiest = sorted(usage, key=lambda heading: (-usage[heading].seconds, -heading.id))
    start = (max(page, 1) - 1) * _PAGE
    lines = [
        f"{describe_campaign(g.store, heading)}; lately {usage[heading].commands:,.0f} commands"
        f" and timers, in {usage[heading].seconds:.2f} s."
        for heading in busiest[start : start + _PAGE]
    ]
    g.voice.answer_here(joined(lines, "\n") or ("No more campaigns." if start else "No campaigns."))
    if (more := len(busiest) - start - _PAGE) > 0:
        g.voice.answer_here(
            f"\n...and {more:,} more:", Code(f"!admin campaigns {max(page, 1) + 1}")
        )


@feature.command(for_operators=True, taught={"admin": 30})
def admin_end(g: Game, campaign: Words) -> None:
    """End a campaign. For an operator, in private. It is kept. Example: !admin end 12"""
    _require_operator(g)
    chosen = g.open(choose_campaign(g.store, campaign).id)
    rooms = chosen.end(g.now)
    if not rooms:
        raise Refusal(f"{chosen.name} has ended already.")
    g.effects.notices = [
        *g.effects.notices,
        *[(room, f"Whoever hosts me has ended {chosen.name}.") for room in rooms],
    ]
    g.voice.answer_here(
        f"#{chosen.id} {chosen.name} has ended. Unless blocked, its GM can resume it."
    )


@feature.command(for_operators=True, taught={"admin": 40})
def admin_delete(g: Game, campaign: Words) -> None:
    """Delete a campaign for good. For an operator, in private. Example: !admin delete 12 confirm"""
    _require_operator(g)
    name, _, last = campaign.rpartition(" ")
    confirmed = bool(name) and last.lower() == "confirm"
    heading = choose_campaign(g.store, name if confirmed else campaign)
    if not confirmed:
        raise Refusal(
            f"That deletes {heading.name} and its log for good, with no undo."
            f" If you are sure: !admin delete {heading.id} confirm"
        )
    notice = f"Whoever hosts me has deleted {heading.name}."
    g.effects.notices = [
        *g.effects.notices,
        *[(room, notice) for room in g.store.rooms.playing(heading.id)],
    ]
    g.open(heading.id).delete()
    g.effects.erased = True
    g.voice.answer_here(f"#{heading.id} {heading.name} is deleted for good.")


@feature.command(for_operators=True, taught={"admin": 50})
def admin_leave(g: Game, room: Words) -> None:
    """Leave a room, and drop what waits for it. For an operator, in private.

    Example: !admin leave home/#lodge
    """
    _require_operator(g)
    chosen = _choose_room(g, room)
    g.effects.leaving = [*g.effects.leaving, chosen]
    g.voice.answer_here(f"I am leaving {room_name(g.store, chosen)}.")
    if chosen.campaign:
        campaign = g.open(chosen.campaign)
        if len(g.store.rooms.playing(campaign.id)) > 1:
            g.store.rooms.play(chosen.id, None)
            g.voice.answer_here(f"{campaign.name} goes on in its other rooms.")
        else:
            campaign.end(g.now)
            g.voice.answer_here(f"{campaign.name} has ended, and is kept.")


@feature.command(for_operators=True, taught={"admin": 60})
def admin_block(g: Game, who: Words) -> None:
    """Ignore someone, on every account. For an operator, in private. Example: !admin block bram"""
    _require_operator(g)
    who = g.address_of(who)
    person = _choose_person(g, who, g.store.people.known_as(who))
    if person == g.origin.person.id:
        raise Refusal("That is you.")
    names = _set_blocked(g, person, True)
    running = [f"#{id}" for id in g.store.campaigns.run_by(person)]
    g.voice.answer_here(f"Blocked: {names}. I ignore their messages and invitations.")
    if running:
        g.voice.answer_here(
            f"They are a GM of {shorten(listed(running), 300)}. See", Code("!admin end")
        )


@feature.command(for_operators=True, taught={"admin": 70})
def admin_unblock(g: Game, who: Words) -> None:
    """Listen to someone again. For an operator, in private. Example: !admin unblock bram"""
    _require_operator(g)
    who, blocked = g.address_of(who), g.store.people.blocked()
    person = _choose_person(g, who, [a for a in g.store.people.known_as(who) if a in blocked])
    g.voice.answer_here(f"No longer blocked: {_set_blocked(g, person, False)}.")


def _require_operator(g: Game) -> None:
    if not g.is_operator:
        raise Refusal("Only an operator of this bot can use !admin")
    if not g.sender.private:
        raise Refusal("Send that to me in private.")


def _choose_room(g: Game, typed: str) -> RoomRow:
    rooms = g.store.rooms.known_as(typed)
    if not rooms:
        raise Refusal(f'I know no room "{shorten(typed)}". Write it as !admin campaigns does.')
    if len(rooms) > 1:
        raise Refusal(f"That could be {listed([room_name(g.store, r) for r in rooms], 'or')}.")
    return rooms[0]


def _choose_person(g: Game, typed: str, accounts: list[AccountRow]) -> int:
    # Anyone can wear another's id as their name, and so the id comes first.
    accounts = [account for account in accounts if typed.endswith(account.key)] or accounts
    if not accounts:
        raise Refusal(f'I find nobody called "{shorten(typed)}". Give their name or their id.')
    if len({account.person for account in accounts}) > 1:
        choices = listed([_account_name(g, account) for account in accounts[:_PAGE]], "or")
        raise Refusal(f"That could be {choices}. Give what is in the brackets.")
    return accounts[0].person


def _set_blocked(g: Game, person: int, blocked: bool) -> str:
    accounts = g.store.people.accounts(person)
    for account in accounts:
        g.store.people.set_blocked(account.id, blocked)
    return listed(_account_name(g, account) for account in accounts)


def _account_name(g: Game, account: AccountRow) -> str:
    return f"{account.name} ({g.store.rooms.networks()[account.network][1]}/{account.key})"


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
