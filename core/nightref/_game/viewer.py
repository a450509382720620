"""Whoever a page or a document is made for."""

from dataclasses import dataclass
from typing import Any

from nightref._base.actions import Who
from nightref._campaign.players import Player
from nightref._game.cast import Character


@dataclass(frozen=True)
class Viewer:
    """The reader for whom the hook `cards` is called."""

    is_gm: bool = False
    """The reader may see the secrets."""
    player: Player | None = None
    """None for the table's own link, which anyone may hold."""
    character: Character[Any] | None = None
    """The character that the reader plays."""
    running: bool = False
    """The campaign has not ended."""

    @property
    def alone(self) -> Who:
        """The `who` of what is for this reader only."""
        return self.player or "gms"

    @property
    def can_act(self) -> bool:
        """The reader can give commands. Otherwise their page has no actions."""
        return self.player is not None and self.running

    @property
    def runs_the_game(self) -> bool:
        """The reader is a GM who can act."""
        return self.is_gm and self.can_act
