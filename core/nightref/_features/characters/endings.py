"""A GM's taking someone out of the story, and bringing them back."""

from nightref._base.errors import Refusal
from nightref._game.cast import AnyCharacter
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.sheets import set_out

feature = Feature("endings")


@feature.command(gm=True)
def out(g: Game, character: AnyCharacter) -> None:
    """Take anyone out of the story. Their tracks stay as they are. Example: !out Ida"""
    if character.out and (g.cast.seems_out(character.id) or not character.known):
        raise Refusal(f"{character} is out already. To bring them back: !revive {character}")
    set_out(g, character, True)


@feature.command(gm=True)
def revive(g: Game, character: AnyCharacter) -> None:
    """Bring back someone who is out, with their tracks as they are. Example: !revive Ida"""
    if not (character.out or g.cast.seems_out(character.id)):
        raise Refusal(f"{character} is not out.")
    set_out(g, character, False)
    if not character.secret and (meters := g.tracks.meters(character)):
        g.voice.say(f"They have {', '.join(meters)}.")
