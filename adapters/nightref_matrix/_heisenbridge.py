"""Heisenbridge, which marks neither its rooms nor its users, and is known by its default names."""

from collections.abc import Iterable

from nightref_matrix._ids import server_of
from nightref_matrix._room import Room

_BRIDGE = "@heisenbridge:"
_PUPPET = "@irc_"


def drops_notices(room: Room) -> bool:
    """By default the bridge passes only texts and emotes on to IRC."""
    return any(user.startswith(_BRIDGE) and room.has(user) for user in room.memberships)


def is_puppet(user: str, rooms: Iterable[Room]) -> bool:
    """Whether a user stands for someone on IRC. Such a user accepts no invitation."""
    return user.startswith(_PUPPET) and any(room.has(_BRIDGE + server_of(user)) for room in rooms)
