"""nightref on IRC."""

from nightref_irc._adapter import IrcAdapter

__all__ = ["IrcAdapter"]
