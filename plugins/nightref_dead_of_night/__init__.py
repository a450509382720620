"""Dead of Night, by Andrew Kenrick and Merwin Shanmugasundaram (Steampower Publishing).

This referees the game's mechanics in our own words. Players still need the book.
"""

from nightref_dead_of_night import _checks, _gains, _scenes, _sheets, _spends, _tension  # noqa: F401
from nightref_dead_of_night._rules import rules

__all__ = ["rules"]
