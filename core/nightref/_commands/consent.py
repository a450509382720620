"""Whether posts are kept as the story, whose are, and telling everyone so."""

from nightref._base.errors import Refusal
from nightref._campaign.campaign import Campaign
from nightref._campaign.erasing import keep_out_of_story
from nightref._campaign.story import has_opted_out
from nightref._commands.context import CommandContext
from nightref._commands.registry import core_on
from nightref._commands.services import campaigns_meant, campaigns_of, numbered
from nightref._game.events import To, Unlogged
from nightref._game.players import Player
from nightref._game.speech import BREAK, Bold, Code, Mention, joined, to_spans
from nightref._parsing.signature import Text
from nightref._state.arrangements import ARRANGEMENTS

IN_THE_CLEAR = (
    "Take note: this room is encrypted, but my store is not. It holds the story's posts in the"
    " clear, where whoever hosts me can read them."
)
_NOTICE: list[object] = [
    "I keep what the GMs and those with characters post here, except text in (( )) and lines that"
    " start with // or OOC:. To keep yours out, and erase it:",
    Code("!story me off"),
]

core = core_on("story")


@core.command
def story(c: CommandContext) -> None:
    """Say whether posts are being kept as the story, and whether yours are."""
    if not c.game.arrangements.recording:
        c.voice.reply("The story is not being recorded. A GM starts that with", Code("!story on"))
    elif has_opted_out(c.campaign, c.campaign.roster.of_person(c.origin.person.id)):
        c.voice.reply("Recording the story, without your posts. See", Code("!story me on"))
    else:
        c.voice.reply("Recording the story.", _NOTICE)


@core.command(gm=True)
def story_on(c: CommandContext) -> None:
    """Keep what the GMs and those with characters post in the campaign's rooms.

    Text in (( )), and a line that starts with // or OOC:, is never kept.
    """
    if c.game.arrangements.recording:
        raise Refusal("The story is being recorded already. To stop: !story off")
    c.game.arrange().recording = True
    c.voice.mark("story")
    c.voice.say(Bold("Recording the story."), _NOTICE)
    _warn_encrypted_rooms(c)


@core.command(gm=True)
def story_off(c: CommandContext) -> None:
    """Stop keeping posts. Those already kept stay."""
    if not c.game.arrangements.recording:
        raise Refusal("The story is not being recorded. To start: !story on")
    c.game.arrange().recording = False
    c.voice.mark("story")
    c.voice.say(Bold("The story is no longer recorded."), "What is kept stays. To erase yours:")
    c.voice.say(Code("!story me off"))


@core.command
def story_me(c: CommandContext, kept: bool, campaign: Text = "") -> None:
    """With off, keep your posts out of the story, and erase those already kept for good.

    An ended campaign's name may follow. Example: !story me off
    """
    meant = _meant(c, campaign)
    player = c.sender.player if meant is c.at_table else meant.roster.of_person(c.origin.person.id)
    assert player
    arranged = meant.parts.edit(ARRANGEMENTS)
    if not kept:
        _keep_out(c, meant, player)
    else:
        arranged.unrecorded = [n for n in arranged.unrecorded if meant.roster[n] != player]
        later = ["Your posts will be kept once a GM says", Code("!story on")]
        c.voice.answer_here("Your posts are kept from now on." if arranged.recording else later)
    if meant is not c.at_table:
        meant.save(c.now)


def _keep_out(c: CommandContext, campaign: Campaign, player: Player) -> None:
    if not has_opted_out(campaign, player):
        identity = c.store.erasures.identity(campaign.id)
        for account in c.store.people.accounts(c.origin.person.id):
            c.store.erasures.record("story", identity, account.network, account.key)
    c.voice.answer_here(f"Your posts are kept out of the story of {campaign.name}.")
    if erased := keep_out_of_story(campaign, player):
        c.effects.erased = True
        c.voice.answer_here(
            f"I have erased {erased:,}. Backup files, earlier exports and the chat's own history"
            " keep what they have."
        )
    for other in _places(c):
        seat = other.roster.of_person(c.origin.person.id)
        if seat and c.store.posts.has_any(other.id, seat.id):
            c.voice.answer_here(f"{other.name} still has some of yours. To erase those too:")
            c.voice.answer_here(Code(f"!story me off {other.name}"))
            break


def _places(c: CommandContext) -> list[Campaign]:
    """The sender's campaigns, running or ended. A room hears only of its own."""
    ids = set(c.store.campaigns.of_person(c.origin.person.id))
    if not c.origin.private:
        ids &= set(c.store.rooms.shelf(c.origin.room.id))
    if c.origin.from_page:
        ids &= {c.campaign.id}
    return [campaign for id in sorted(ids) if (campaign := c.services.campaign(id))]


def _meant(c: CommandContext, typed: str) -> Campaign:
    """With no name: the campaign that runs, or else the sender's only one."""
    asks = c.origin.private and campaigns_of(c.services, c.origin)
    if not typed and (c.at_table or asks):
        return c.campaign
    places = _places(c)
    if not places:
        raise Refusal("I keep no posts of yours here.")
    found = campaigns_meant(c.services, places, typed) if typed else places
    if len(found) != 1:
        raise Refusal(
            f"Which campaign? {numbered(c.services, places)}. Say it again, with the number or"
            " the name at the end."
        )
    return c.open(found[0].id)


def tell_of_recording(c: CommandContext, *, everyone: bool = False) -> None:
    """Tell those who have just taken a seat. After a link or a resume, tell `everyone`."""
    newcomers = [Mention(player) for player in c.campaign.roster.newcomers]
    if (everyone or newcomers) and c.game.arrangements.recording:
        parts = [BREAK, joined(newcomers), ":" if newcomers else None, "Recording the story."]
        c.voice.events.append(Unlogged(To.TABLE, to_spans([*parts, _NOTICE], c.voice.prefix)))
        _warn_encrypted_rooms(c)


def _warn_encrypted_rooms(c: CommandContext) -> None:
    rooms = c.store.rooms.playing(c.campaign.id)
    c.effects.notices += [(room, IN_THE_CLEAR) for room in rooms if room.encrypted]
