"""A game that belongs to no campaign, for trying things out. Any thread may have one."""

from collections.abc import Mapping

from nightref._base.errors import Refusal
from nightref._base.model import Model
from nightref._game.game import Game, Surroundings
from nightref._game.players import Player, Sender
from nightref._game.rulebook import Rulebook
from nightref._state.parts import Parts
from nightref._state.players import PlayerRow

_GM = Player(PlayerRow(1, None, "GM", gm=1, seated=1))


class _Texts(dict[str, str]):
    def keep(self, texts: Mapping[str, str]) -> None:
        self.update(texts)


class _OnlyTheGm:
    def __getitem__(self, number: int) -> Player:
        return _GM

    def everyone(self) -> list[Player]:
        return [_GM]

    def gms(self) -> list[Player]:
        return [_GM]

    def seat(self, player: Player) -> None:
        """The GM has a seat already."""


class Scratch:
    """Stands for a campaign, whose GM speaks in private. Nothing that is said is heard."""

    name = title = "A trial"

    def __init__(self, rulebook: Rulebook, configs: Mapping[str, Model], now: float = 0) -> None:
        self.rulebook = rulebook
        self.parts = Parts()
        self.roster = _OnlyTheGm()
        self.texts = _Texts()
        self.pictures: set[str] = set()
        sender = Sender(lambda: _GM, is_gm=True, private=True)
        self.game = Game(self, sender, Surroundings(now, configs=configs))
        self.game.dispatcher = self

    def follow_rules(self) -> None:
        """Its rules never change."""

    def run(self, text: str) -> None:
        raise Refusal("No command can be given before the campaign has begun.")

    def find_player(self, name: str) -> Player:
        raise Refusal("No player is here before the campaign has begun.")
