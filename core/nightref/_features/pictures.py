"""Making room among a campaign's pictures."""

from nightref._base.errors import Refusal
from nightref._campaign.pictures import GMS, GMS_LIMIT, PLAYERS_LIMIT
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.speech import Code

feature = Feature("pictures")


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
