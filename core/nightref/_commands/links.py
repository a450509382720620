"""One campaign in several rooms, and one person on several accounts."""

from nightref._base.errors import Refusal
from nightref._commands.consent import tell_of_recording
from nightref._commands.context import CommandContext
from nightref._commands.registry import core_on
from nightref._game.speech import Bold, Code, joined
from nightref._parsing.codes import digest_of, new_code
from nightref._parsing.signature import Words

CODE_MINUTES = 15
MAX_LINKED_ROOMS = 10

_IN_THE_CLEAR = (
    "Take note: an encrypted room is now linked to one that is not. The game, and any relayed talk,"
    " will be sent there unencrypted."
)

core = core_on("start")


def _issue(c: CommandContext, purpose: str, subject: int, *, lasting: bool = False) -> str:
    code = new_code()
    expires = None if lasting else c.now + CODE_MINUTES * 60
    c.store.people.issue_code(digest_of(code), purpose, subject, expires)
    return code


@core.command
def link(c: CommandContext, code: Words = "") -> None:
    """Play one campaign in several rooms. Alone, it whispers the GM a code to give in the other."""
    if code:
        _join(c, code)
        return
    c.game.require_gm("link rooms")
    code = _issue(c, "link", c.campaign.id)
    c.voice.confide(f"To link another room to {c.campaign.name}, use the code {code} there within")
    c.voice.confide(f"{CODE_MINUTES} minutes:", Code(f"!link {code}"))
    if any(room.encrypted for room in c.store.rooms.playing(c.campaign.id)):
        c.voice.confide("\nIf that room is not encrypted, the game will be sent there unencrypted.")


def _join(c: CommandContext, code: str) -> None:
    room = c.room
    if c.at_table:
        raise Refusal(f"{c.at_table.name} runs here. To link this room, first !campaign end")
    id = c.store.people.redeem_code(digest_of(code), "link", c.now)
    if id is None:
        raise Refusal("That code is wrong, used or expired. A GM gets a new one with !link")
    campaign, rooms = c.open(id), c.store.rooms.playing(id)
    if len(rooms) >= MAX_LINKED_ROOMS:
        raise Refusal(f"A campaign can have {MAX_LINKED_ROOMS} rooms at most.")
    c.store.rooms.play(room.id, campaign.id)
    c.store.rooms.set_prefix(campaign.id, rooms[0].prefix, rooms[0].inline)
    c.turn_to(campaign, rooms[0].prefix)
    c.voice.mark("link")
    if len({bool(linked.encrypted) for linked in (room, *rooms)}) > 1:
        c.voice.say(Bold(_IN_THE_CLEAR))
    c.voice.say(
        c.sender.player,
        "has linked a room:",
        Bold(campaign.name),
        f"now plays in {len(rooms) + 1}.",
    )
    c.voice.say("To be one person in both, send me", Code("!iam"), "in private.")
    if c.game.arrangements.relay:
        c.voice.say("Talk is relayed between them.")
    tell_of_recording(c, everyone=True)


@core.command
def unlink(c: CommandContext) -> None:
    """As a GM or a moderator, take this room out of a linked campaign."""
    room, campaign = c.room, c.campaign
    if not (c.origin.message.moderator or c.is_operator):
        c.game.require_gm("unlink a room")
    if len(c.store.rooms.playing(campaign.id)) < 2:
        raise Refusal("This room is not linked to another.")
    c.store.rooms.play(room.id, None)
    c.store.rooms.unshelve(room.id, campaign.id)
    c.voice.mark("link")
    c.voice.say(c.sender.player, f"has unlinked a room. {campaign.name} goes on without it.")


@core.command(gm=True)
def relay(c: CommandContext, talk: bool) -> None:
    """Carry the players' talk between linked rooms too. Example: !relay on"""
    c.game.arrange().relay = talk
    c.voice.say(
        "Talk is now relayed between linked rooms." if talk else "Talk now stays in its own room."
    )
    if talk and len({bool(room.encrypted) for room in c.store.rooms.playing(c.campaign.id)}) > 1:
        c.voice.say(
            Bold("Take note: what is said in an encrypted room will be sent on unencrypted.")
        )


@core.command
def iam(c: CommandContext, code: Words = "") -> None:
    """In private: make two of your accounts one person. Alone, it gives a code for the other."""
    c.require_chat()
    person = c.origin.person.id
    if not code:
        code = _issue(c, "iam", person)
        c.voice.confide(
            f"From your other account, use the code {code} within {CODE_MINUTES} minutes,"
        )
        c.voice.confide("in private:", Code(f"!iam {code}"), "(Whoever has it can become you.)")
        return
    if not c.sender.private:
        raise Refusal("Send that code to me in private, and never in a room.")
    people = c.store.people
    other = people.redeem_code(digest_of(code), "iam", c.now)
    other = other or people.redeem_code(digest_of(code), "recovery", c.now)
    if other is None:
        raise Refusal("That code is wrong, used or expired. Get a new one with !iam")
    if other == person:
        raise Refusal("That code is your own. Send it from your other account.")
    if any(people.is_blocked(a.network, a.key) for a in people.accounts(other)):
        raise Refusal("Whoever hosts me has blocked that account.")
    profile = c.services.profile(other)
    profile.timezone = profile.timezone or c.profile.timezone
    profile.quiet = profile.quiet or c.profile.quiet
    profile.macros = c.profile.macros | profile.macros
    people.merge(other, person)
    people.save_profile(other, profile.model_dump_json())
    c.effects.moved_from = people.accounts(other)[0]
    people.spoke_from(other, c.origin.account.id)
    c.turn_to(None)
    names = [account.name for account in people.accounts(other)]
    c.voice.confide("You are now one person on these accounts:", joined(names), ".")
    c.voice.confide("Whispers go to where you last spoke.")


@core.command
def recovery(c: CommandContext) -> None:
    """Get a private code that makes you yourself again, should your IRC host change."""
    c.require_chat()
    code = _issue(c, "recovery", c.origin.person.id, lasting=True)
    c.voice.confide(
        f"Keep the code {code} safe. If I ever fail to know you, send me", Code(f"!iam {code}")
    )
    c.voice.confide("in private. It works once, and replaces any earlier one.")
