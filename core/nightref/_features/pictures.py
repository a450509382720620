"""Making room among a campaign's pictures."""

from nightref._base.errors import Refusal
from nightref._base.sentences import Sentence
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
    gms = [row.size for row in rows if row.player == GMS]
    players = [row.size for row in rows if row.player != GMS]
    g.voice.confide("The GMs' pictures: {used}.", used=_used(gms, *GMS_LIMIT))
    g.voice.confide("The players' pictures: {used}.", used=_used(players, *PLAYERS_LIMIT))
    if past := kept.out_of_the_game():
        g.voice.confide(
            "Only in the log or the undo history: {count}. To delete those: {command}",
            count=len(past),
            command=Code("!pictures clear"),
        )
    else:
        g.voice.confide(
            "To make room, first {command} what you do not need.", command=Code("!handout remove")
        )


def _used(sizes: list[int], most: int, megabytes: int) -> Sentence:
    return Sentence(
        "{count} of {most}, and {size:.1f} of {megabytes} MB",
        count=len(sizes),
        most=most,
        size=sum(sizes) / 2**20,
        megabytes=megabytes,
    )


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
            "That deletes the pictures that only the log or the undo history holds ({count}),"
            " with no undo. To keep a copy: !export json."
            " If you are sure: !pictures clear confirm",
            count=len(past),
        )
    g.store.pictures.delete(g.campaign.id, past)
    identity = g.store.erasures.identity(g.campaign.id)
    for key in past:
        g.store.erasures.record("picture", identity, key)
    g.effects.erased = True
    g.voice.confide("Pictures deleted: {count}.", count=len(past))
