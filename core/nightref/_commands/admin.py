"""An operator's controls. They show names, rooms, sizes and load, and never a game's secrets."""

from datetime import timedelta
from importlib.metadata import version

from nightref._base.errors import Refusal
from nightref._campaign.overview import choose_campaign, describe_campaign, room_name
from nightref._commands.context import CommandContext
from nightref._commands.registry import core_on
from nightref._game.speech import Code, joined
from nightref._parsing.durations import format_duration
from nightref._parsing.signature import Words
from nightref._parsing.words import listed, shorten
from nightref._store.people import AccountRow
from nightref._store.rooms import RoomRow

_PAGE = 15

core = core_on("admin")


@core.command
def admin_status(c: CommandContext) -> None:
    """Show the networks, the campaigns and who is blocked. For an operator, in private."""
    _require_operator(c)
    store, names = c.store, c.store.rooms.networks()
    networks = [
        f"{'.'.join(names[id][:2])} is {'up' if adapter.connected else 'down'}"
        for id, adapter in c.services.networks.items()
    ]
    running, kept = store.campaigns.counts()
    blocked = [_account_name(c, account) for account in store.people.blocked()]
    c.voice.answer_here(
        f"nightref {version('nightref')}.",
        f"Up for {format_duration(timedelta(seconds=c.now - c.services.started))}.",
        f"{listed(networks)}. Campaigns: {running:,} running, {kept:,} in all.",
        f"Messages waiting: {c.services.waiting():,}.",
        f"Blocked: {shorten(', '.join(blocked), 1000) or 'nobody'}.",
    )


@core.command
def admin_campaigns(c: CommandContext, page: int = 1) -> None:
    """List every campaign, the busiest first. For an operator, in private.

    Example: !admin campaigns
    """
    _require_operator(c)
    usage = {
        heading: c.services.load.of(heading.id, c.now) for heading in c.store.campaigns.headings()
    }
    busiest = sorted(usage, key=lambda heading: (-usage[heading].seconds, -heading.id))
    start = (max(page, 1) - 1) * _PAGE
    lines = [
        f"{describe_campaign(c.store, heading)}; lately {usage[heading].commands:,.0f} commands"
        f" and timers, in {usage[heading].seconds:.2f} s."
        for heading in busiest[start : start + _PAGE]
    ]
    c.voice.answer_here(joined(lines, "\n") or ("No more campaigns." if start else "No campaigns."))
    if (more := len(busiest) - start - _PAGE) > 0:
        c.voice.answer_here(
            f"\n...and {more:,} more:", Code(f"!admin campaigns {max(page, 1) + 1}")
        )


@core.command
def admin_end(c: CommandContext, campaign: Words) -> None:
    """End a campaign. For an operator, in private. It is kept. Example: !admin end 12"""
    _require_operator(c)
    chosen = c.open(choose_campaign(c.store, campaign).id)
    rooms = chosen.end(c.now)
    if not rooms:
        raise Refusal(f"{chosen.name} has ended already.")
    c.effects.notices += [(room, f"Whoever hosts me has ended {chosen.name}.") for room in rooms]
    c.voice.answer_here(
        f"#{chosen.id} {chosen.name} has ended. Unless blocked, its GM can resume it."
    )


@core.command
def admin_delete(c: CommandContext, campaign: Words) -> None:
    """Delete a campaign for good. For an operator, in private. Example: !admin delete 12 confirm"""
    _require_operator(c)
    name, _, last = campaign.rpartition(" ")
    confirmed = bool(name) and last.lower() == "confirm"
    heading = choose_campaign(c.store, name if confirmed else campaign)
    if not confirmed:
        raise Refusal(
            f"That deletes {heading.name} and its log for good, with no undo."
            f" If you are sure: !admin delete {heading.id} confirm"
        )
    notice = f"Whoever hosts me has deleted {heading.name}."
    c.effects.notices += [(room, notice) for room in c.store.rooms.playing(heading.id)]
    c.open(heading.id).delete()
    c.effects.erased = True
    c.voice.answer_here(f"#{heading.id} {heading.name} is deleted for good.")


@core.command
def admin_leave(c: CommandContext, room: Words) -> None:
    """Leave a room, and drop what waits for it. For an operator, in private.

    Example: !admin leave home/#lodge
    """
    _require_operator(c)
    chosen = _choose_room(c, room)
    c.effects.leaving.append(chosen)
    c.voice.answer_here(f"I am leaving {room_name(c.store, chosen)}.")
    if chosen.campaign:
        campaign = c.open(chosen.campaign)
        if len(c.store.rooms.playing(campaign.id)) > 1:
            c.store.rooms.play(chosen.id, None)
            c.voice.answer_here(f"{campaign.name} goes on in its other rooms.")
        else:
            campaign.end(c.now)
            c.voice.answer_here(f"{campaign.name} has ended, and is kept.")


@core.command
def admin_block(c: CommandContext, who: Words) -> None:
    """Ignore someone, on every account. For an operator, in private. Example: !admin block bram"""
    _require_operator(c)
    who = c.game.address_of(who)
    person = _choose_person(c, who, c.store.people.known_as(who))
    if person == c.origin.person.id:
        raise Refusal("That is you.")
    names = _set_blocked(c, person, True)
    running = [f"#{id}" for id in c.store.campaigns.run_by(person)]
    c.voice.answer_here(f"Blocked: {names}. I ignore their messages and invitations.")
    if running:
        c.voice.answer_here(
            f"They are a GM of {shorten(listed(running), 300)}. See", Code("!admin end")
        )


@core.command
def admin_unblock(c: CommandContext, who: Words) -> None:
    """Listen to someone again. For an operator, in private. Example: !admin unblock bram"""
    _require_operator(c)
    who, blocked = c.game.address_of(who), c.store.people.blocked()
    person = _choose_person(c, who, [a for a in c.store.people.known_as(who) if a in blocked])
    c.voice.answer_here(f"No longer blocked: {_set_blocked(c, person, False)}.")


def _require_operator(c: CommandContext) -> None:
    if not c.is_operator:
        raise Refusal("Only an operator of this bot can use !admin")
    if not c.sender.private:
        raise Refusal("Send that to me in private.")


def _choose_room(c: CommandContext, typed: str) -> RoomRow:
    rooms = c.store.rooms.known_as(typed)
    if not rooms:
        raise Refusal(f'I know no room "{shorten(typed)}". Write it as !admin campaigns does.')
    if len(rooms) > 1:
        raise Refusal(f"That could be {listed([room_name(c.store, r) for r in rooms], 'or')}.")
    return rooms[0]


def _choose_person(c: CommandContext, typed: str, accounts: list[AccountRow]) -> int:
    # Anyone can wear another's id as their name, and so the id comes first.
    accounts = [account for account in accounts if typed.endswith(account.key)] or accounts
    if not accounts:
        raise Refusal(f'I find nobody called "{shorten(typed)}". Give their name or their id.')
    if len({account.person for account in accounts}) > 1:
        choices = listed([_account_name(c, account) for account in accounts[:_PAGE]], "or")
        raise Refusal(f"That could be {choices}. Give what is in the brackets.")
    return accounts[0].person


def _set_blocked(c: CommandContext, person: int, blocked: bool) -> str:
    accounts = c.store.people.accounts(person)
    for account in accounts:
        c.store.people.set_blocked(account.id, blocked)
    return listed(_account_name(c, account) for account in accounts)


def _account_name(c: CommandContext, account: AccountRow) -> str:
    return f"{account.name} ({c.store.rooms.networks()[account.network][1]}/{account.key})"
