"""The people at one table."""

from nightref._store.campaigns import Campaigns, PlayerRow

FORGOTTEN = "someone"


class Player:
    """A person at the table, whichever account they speak from. GMs are players too."""

    __slots__ = ("_row",)

    def __init__(self, row: PlayerRow) -> None:
        self._row = row

    @property
    def id(self) -> int:
        """A number to keep in a ruleset's state. `Table.player_by_id` finds them again."""
        return self._row.number

    @property
    def name(self) -> str:
        return self._row.name or FORGOTTEN

    @property
    def is_gm(self) -> bool:
        return bool(self._row.gm)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Player) and other.id == self.id

    def __hash__(self) -> int:
        return self.id

    def __str__(self) -> str:
        return self.name


class Roster:
    def __init__(self, campaigns: Campaigns, campaign: int) -> None:
        self._campaigns = campaigns
        self._campaign = campaign
        self._seen: dict[int, Player] = {}

    def __getitem__(self, number: int) -> Player:
        if number not in self._seen:
            row = self._campaigns.player(self._campaign, number)
            self._seen[number] = Player(row) if row.same_as is None else self[row.same_as]
        return self._seen[number]

    def everyone(self) -> list[Player]:
        rows = self._campaigns.players(self._campaign)
        return [self._player(row) for row in rows if row.same_as is None and row.name]

    def gms(self) -> list[Player]:
        return [player for player in self.everyone() if player.is_gm]

    def of_person(self, person: int) -> Player | None:
        row = self._campaigns.player_of(self._campaign, person)
        return self._player(row) if row else None

    def admit(self, person: int, name: str) -> Player:
        """A person's place at the table, made if they have none, under their present name."""
        player = self.of_person(person)
        if player is None:
            number = self._campaigns.next_player_number(self._campaign)
            player = self._player(PlayerRow(number, person, ""))
        if player._row.name != name:
            self.update(player, name=name)
        return player

    def update(self, player: Player, **changes: object) -> None:
        for field, value in changes.items():
            setattr(player._row, field, value)
        self._campaigns.save_player(self._campaign, player._row)

    def _player(self, row: PlayerRow) -> Player:
        return self._seen.setdefault(row.number, Player(row))
