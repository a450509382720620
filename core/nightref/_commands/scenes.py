"""What a GM does to run a scene."""

from typing import Any

from nightref._campaign.game import SceneRecord
from nightref._campaign.roster import Player
from nightref._commands.approvals import asker
from nightref._commands.registry import core, within
from nightref._engine.turn import Turn
from nightref._errors import Refusal
from nightref._rules.character import Character
from nightref._rules.sheets import meters_of
from nightref._rules.speech import Bold, Mention, joined
from nightref._typed.signature import Text
from nightref._typed.words import fold, matches, sentence

MAX_TITLE = 120


@core.command(gm=True)
def scene_start(t: Turn, title: Text = "") -> None:
    """Open a scene, ending the open one. Example: !scene start The cellar"""
    if t.scene:
        _close(t)
    t._game.scenes += 1
    title = within(title, MAX_TITLE, "A scene's title") if title else "Untitled"
    t._game.scene = SceneRecord(title=title, started=t._game_time)
    t.say(Bold(sentence(f"Scene {t._game.scenes}: {title}")))
    t._hook("scene_start")
    if meters := meters_of(t, None):
        t.say(", ".join(meters) + ".")
    t.mark, t.details = "scene", {"title": title, "scene": t._game.scenes}


@core.command(gm=True)
def scene_end(t: Turn) -> None:
    """End the scene, and all that lasts until then."""
    if t.scene is None:
        raise Refusal("No scene is open. Open one with !scene start TITLE")
    _close(t)


def _close(t: Turn) -> None:
    t.say(f"Scene {t._game.scenes} ends.")
    t._hook("scene_end")
    game = t._game
    game.scene, game.present, game.calls = None, [], {}
    if lapsed := [asker(t, request) for request in game.requests if request.this_scene]:
        t.say("No longer waiting for approval:", joined(lapsed), ".")
    game.requests = [request for request in game.requests if not request.this_scene]
    t._ledger.settle("the scene's end")


@core.command(name="as", gm=True)
def as_(t: Turn, character: Character[Any], command: Text) -> None:
    """Give a command for any character. Example: !as Ida check escape"""
    if t._actor:
        raise Refusal("One !as is enough.")
    t._actor = character
    t.secret |= character.secret
    typed = t.text
    t.run(command.removeprefix(t._prefix).removeprefix("!"))
    t.text = typed


@core.command(gm=True, secret=True)
def whisper(t: Turn, name: str, text: Text) -> None:
    """Tell a character's player, or anyone here, something in private.

    Example: !whisper Ida The portrait has your face.
    """
    player = _listener(t, name.rstrip(":"))
    if player._row.person is None:
        raise Refusal("Nobody plays that character now. Hand it over with !char give")
    t.whisper(player, Mention(player), f", a whisper in {t._campaign.name}: {text}")
    if player != t.player:
        t.confide("Whispered to", player, ".")
    t.mark, t.details = "whisper", {"to": player.id}


def _listener(t: Turn, name: str) -> Player:
    """Those with a place at the table come before whoever merely wears their name."""
    players = {character.name: character.player for character in t.party}
    for player in t._campaign.roster.everyone():
        if player._row.seated and fold(player.name) not in map(fold, players):
            players[player.name] = player
    found = matches(name, players)
    choices = {players[match] for match in found}
    if found and fold(found[0]) == fold(name) and (exact := players[found[0]]):
        return exact
    try:
        return t.find_player(name)
    except Refusal:
        if len(choices) == 1 and (only := choices.pop()):
            return only
        raise
