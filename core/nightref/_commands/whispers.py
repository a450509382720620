"""A GM's private word to some players."""

import re
from collections.abc import Collection, Sequence
from functools import partial

from nightref._base.errors import Refusal
from nightref._commands.context import CommandContext
from nightref._commands.registry import core
from nightref._game.players import Player
from nightref._game.speech import Mention, joined
from nightref._game.uploads import takes_picture
from nightref._parsing.names import is_whole, name_length, named
from nightref._parsing.reader import Reader
from nightref._parsing.signature import LongText
from nightref._parsing.words import fold, shorten, within

MAX_WHISPER = 4000

_ANOTHER = re.compile(r' ?\+ ?(?=[^\W\d_]|["@]|\d\w*[^\W\d_]{2})')
_SHORTEST_JOINED = 3
_JOINERS = ("", "+", "&", "and", "to", "only")


@core.command(gm=True, secret=True)
@takes_picture
def whisper(c: CommandContext, who_and_text: LongText) -> None:
    """Tell a character's player, or anyone here, something in private. Join several with +.

    It carries a picture too.

    Example: !whisper Ida The portrait has your face.
    """
    players, text = _read_listeners(c, who_and_text)
    picture = c.take_picture()
    if not (text or picture):
        raise Refusal("Missing: the text. Example: !whisper Ida The portrait has your face.")
    if text:
        within(text, MAX_WHISPER, "A whisper")
    for player in players:
        _check_reachable(c, player)
        words = f", a whisper in {c.title}: {text}".rstrip()
        c.voice.tell(player, [Mention(player), words, picture])
        c.voice.mark("whisper", player)
    if players != [c.sender.player]:
        c.voice.confide("Whispered to", joined(players), ", with the picture." if picture else ".")


def find_listeners(c: CommandContext, typed: str) -> list[Player]:
    """From text that is nothing but names, however they are joined."""
    seats, players = _seats(c), list[Player]()
    reader = Reader(_ANOTHER.sub(" + ", typed.rstrip(".")))
    while reader:
        name = reader.take(partial(_name_length, c, seats)).text
        if name.lower() not in _JOINERS or any(is_whole(name, seat) for seat in seats):
            players.append(_listener(c, name, seats))
            _check_reachable(c, players[-1])
    if not players:
        raise Refusal("Missing: to whom.")
    return list(dict.fromkeys(players))


def _check_reachable(c: CommandContext, player: Player) -> None:
    if c.campaign.roster.person_of(player) is None:
        raise Refusal("Nobody plays that character now. Hand it over with !char give")


def _name_length(c: CommandContext, seats: Collection[str], words: Sequence[str]) -> int:
    mention = c.game.typed.mentions.length(words)
    return mention or max(name_length(words, seats), c.person_name_length(words))


def _read_listeners(c: CommandContext, typed: str) -> tuple[list[Player], str]:
    """Only a plus joins people, so that `Ida, Bram did it` never reaches Bram."""
    seats, players = _seats(c), list[Player]()
    length = partial(_name_length, c, seats)
    while True:
        reader, following = Reader(typed), None
        name = reader.take(length).text
        for plus in _ANOTHER.finditer(typed.partition("\n")[0]):
            before = Reader(typed[: plus.start()])
            first = before.take(length).text if before else ""
            if not before and not ("+" in name and any(is_whole(name, seat) for seat in seats)):
                name, following = first, typed[plus.end() :]
                break
        if players and len(name) < _SHORTEST_JOINED and fold(name) not in map(fold, seats):
            raise Refusal(f'After a + comes a name. Type more of "{shorten(name)}".')
        players.append(_listener(c, name.rstrip(":"), seats))
        if following is None:
            return list(dict.fromkeys(players)), reader.take_rest()
        typed = following


def _seats(c: CommandContext) -> dict[str, Player | None]:
    """By the names of the party, and of those who have a place at the table."""
    roster = c.campaign.roster
    seats = {character.name: character.player for character in c.game.cast.party()}
    for player in roster.everyone():
        if roster.row(player.id).seated and fold(player.name) not in map(fold, seats):
            seats[player.name] = player
    return seats


def _listener(c: CommandContext, name: str, seats: dict[str, Player | None]) -> Player:
    """Those with a place at the table come before whoever merely wears their name."""
    if c.game.address_of(name) != name:
        return c.find_player(name)
    found = named(name, seats)
    choices = {seats[match] for match in found}
    if found and is_whole(name, found[0]) and (exact := seats[found[0]]):
        return exact
    try:
        person = c.find_player(name)
    except Refusal:
        if len(choices) == 1 and (only := choices.pop()):
            return only
        if found:
            raise Refusal(f'"{shorten(name)}" could be several people. Type more of it.') from None
        raise
    if choices - {person} and not is_whole(name, person.name):
        raise Refusal(f'"{shorten(name)}" could be several people. Type more of it.')
    return person
