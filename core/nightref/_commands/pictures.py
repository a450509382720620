"""Portraits, and making room among a campaign's pictures."""

from nightref._base.errors import Refusal
from nightref._campaign.pictures import GMS, GMS_LIMIT, PLAYERS_LIMIT
from nightref._commands.context import CommandContext
from nightref._commands.registry import core
from nightref._features.characters import own_character
from nightref._features.portraits import portrait_of, set_portrait
from nightref._game.speech import Code
from nightref._game.uploads import takes_picture


@core.command
@takes_picture
def char_portrait(c: CommandContext, name: str = "", *, remove: bool = False) -> None:
    """With a picture, give your character a portrait for its !sheet. A GM can name any character.

    Example: !char portrait
    """
    g = c.game
    g.cast.actor = character = own_character(g, name)
    g.typed.secret |= character.secret
    if remove and not portrait_of(g, character, secrets=True):
        raise Refusal(f"{character} has no portrait.")
    picture = None if remove else c.take_picture()
    if not (picture or remove):
        raise Refusal(f"That needs a picture. {c.how_to_attach()}")
    set_portrait(g, character, picture)
    if remove:
        g.voice.reply(character, "'s portrait is removed.")
    elif portrait_of(g, character) == picture:
        g.voice.reply(character, "has a portrait. Anyone can see it with", Code("!sheet"))
    else:
        until = "you" if character.known else "the table meets it, or you"
        g.voice.confide(character, f"has a portrait. It is secret until {until}")
        g.voice.confide(Code(f"!reveal {g.cast.record(character.id).name} portrait"))


@core.command(gm=True, topic="prepare")
def pictures(c: CommandContext) -> None:
    """Be whispered how much room the campaign's pictures take."""
    kept = c.campaign.pictures
    kept.prune()
    rows = kept.rows()
    for whose, gms, (most, megabytes) in (
        ("The GMs'", True, GMS_LIMIT),
        ("The players'", False, PLAYERS_LIMIT),
    ):
        sizes = [row.size for row in rows if (row.player == GMS) == gms]
        used = f"{len(sizes)} of {most}, and {sum(sizes) / 2**20:.1f} of {megabytes} MB"
        c.voice.confide(f"{whose} pictures: {used}.")
    if past := kept.out_of_the_game():
        c.voice.confide(f"Only in the log or the undo history: {len(past)}. To delete those:")
        c.voice.confide(Code("!pictures clear"))
    else:
        c.voice.confide("To make room, first", Code("!handout remove"), "what you do not need.")


@core.command(gm=True, topic="prepare")
def pictures_clear(c: CommandContext, *, confirm: bool = False) -> None:
    """Delete for good the pictures that are no handout or portrait now. The log keeps its words.

    Example: !pictures clear confirm
    """
    c.game.typed.secret = True
    past = c.campaign.pictures.out_of_the_game()
    if not past:
        raise Refusal("Every picture is in use. See !handout remove")
    if not confirm:
        raise Refusal(
            f"That deletes the pictures that only the log or the undo history holds ({len(past)}),"
            " with no undo. To keep a copy: !export json. If you are sure: !pictures clear confirm"
        )
    c.store.pictures.delete(c.campaign.id, past)
    identity = c.store.erasures.identity(c.campaign.id)
    for key in past:
        c.store.erasures.record("picture", identity, key)
    c.effects.erased = True
    c.voice.confide(f"Pictures deleted: {len(past)}.")
