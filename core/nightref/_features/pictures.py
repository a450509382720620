"""Portraits, and making room among a campaign's pictures."""

from nightref._base.errors import Refusal
from nightref._campaign.pictures import GMS, GMS_LIMIT, PLAYERS_LIMIT
from nightref._features.characters.making import own_character
from nightref._features.characters.portraits import portrait_of, set_portrait
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.speech import Code
from nightref._game.uploads import A_PICTURE, how_to_attach, take_picture

feature = Feature("pictures")


@feature.command(upload=A_PICTURE)
def char_portrait(g: Game, name: str = "", *, remove: bool = False) -> None:
    """With a picture, give your character a portrait for its !sheet. A GM can name any character.

    Example: !char portrait
    """
    g.cast.actor = character = own_character(g, name)
    if remove and not portrait_of(g, character, secrets=True):
        raise Refusal(f"{character} has no portrait.")
    picture = None if remove else take_picture(g)
    if not (picture or remove):
        raise Refusal(f"That needs a picture. {how_to_attach(g)}")
    set_portrait(g, character, picture)
    if remove:
        g.voice.reply(character, "'s portrait is removed.")
    elif portrait_of(g, character) == picture:
        g.voice.reply(character, "has a portrait. Anyone can see it with", Code("!sheet"))
    else:
        until = "you" if character.known else "the table meets it, or you"
        g.voice.confide(character, f"has a portrait. It is secret until {until}")
        g.voice.confide(Code(f"!reveal {g.cast.record(character.id).name} portrait"))


@feature.command(gm=True, topic="prepare")
def pictures(g: Game) -> None:
    """Be whispered how much room the campaign's pictures take."""
    kept = g.campaign.pictures
    kept.prune()
    rows = kept.rows()
    for whose, gms, (most, megabytes) in (
        ("The GMs'", True, GMS_LIMIT),
        ("The players'", False, PLAYERS_LIMIT),
    ):
        sizes = [row.size for row in rows if (row.player == GMS) == gms]
        used = f"{len(sizes)} of {most}, and {sum(sizes) / 2**20:.1f} of {megabytes} MB"
        g.voice.confide(f"{whose} pictures: {used}.")
    if past := kept.out_of_the_game():
        g.voice.confide(f"Only in the log or the undo history: {len(past)}. To delete those:")
        g.voice.confide(Code("!pictures clear"))
    else:
        g.voice.confide("To make room, first", Code("!handout remove"), "what you do not need.")


@feature.command(gm=True, topic="prepare")
def pictures_clear(g: Game, *, confirm: bool = False) -> None:
    """Delete for good the pictures that are no handout or portrait now. The log keeps its words.

    Example: !pictures clear confirm
    """
    g.typed.secret = True
    past = g.campaign.pictures.out_of_the_game()
    if not past:
        raise Refusal("Every picture is in use. See !handout remove")
    if not confirm:
        raise Refusal(
            f"That deletes the pictures that only the log or the undo history holds ({len(past)}),"
            " with no undo. To keep a copy: !export json. If you are sure: !pictures clear confirm"
        )
    g.store.pictures.delete(g.campaign.id, past)
    identity = g.store.erasures.identity(g.campaign.id)
    for key in past:
        g.store.erasures.record("picture", identity, key)
    g.effects.erased = True
    g.voice.confide(f"Pictures deleted: {len(past)}.")
