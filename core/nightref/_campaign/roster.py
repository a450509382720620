"""The people at one table."""

from nightref._campaign.players import Player
from nightref._state.players import PlayerRow
from nightref._store.campaigns import Campaigns


class Roster:
    def __init__(self, campaigns: Campaigns, campaign: int) -> None:
        self._campaigns = campaigns
        self._campaign = campaign
        self._rows: dict[int, PlayerRow] = {}
        self._seats: dict[int, Player] = {}
        """The players, by their persons' numbers."""
        self.newcomers: list[Player] = []
        """The players who have taken their first seat in this command."""

    def __getitem__(self, number: int) -> Player:
        return Player(self.row(number))

    def forget(self) -> None:
        """Read each player from the store again."""
        self._rows, self._seats = {}, {}

    def row(self, number: int) -> PlayerRow:
        if number not in self._rows:
            row = self._campaigns.player(self._campaign, number)
            self._rows[number] = row if row.same_as is None else self.row(row.same_as)
        return self._rows[number]

    def person_of(self, player: Player | None) -> int | None:
        return None if player is None else self.row(player.id).person

    def numbers_of(self, player: Player) -> set[int]:
        """Someone who has joined two accounts has had a number for each."""
        rows = self._campaigns.players(self._campaign)
        return {row.number for row in rows if self[row.number] == player}

    def everyone(self) -> list[Player]:
        rows = self._campaigns.players(self._campaign)
        return [self._player(row) for row in rows if row.same_as is None and row.name]

    def gms(self) -> list[Player]:
        return [player for player in self.everyone() if player.is_gm]

    def of_person(self, person: int) -> Player | None:
        if person not in self._seats:
            if (row := self._campaigns.player_of(self._campaign, person)) is None:
                return None
            self._seats[person] = self._player(row)
        return self._seats[person]

    def admit(self, person: int, name: str, player: Player | None = None) -> Player:
        """A person's place at the table, made if they have none, under their present name."""
        player = player or self.of_person(person)
        if player is None:
            number = self._campaigns.next_player_number(self._campaign)
            player = self._player(PlayerRow(number, person, ""))
        if self.row(player.id).name != name:
            self.update(player, name=name)
        return player

    def seat(self, player: Player) -> None:
        self.update(player, seated=1)

    def update(self, player: Player, **changes: object) -> None:
        row = self.row(player.id)
        if changes.get("seated") and not row.seated:
            self.newcomers.append(player)
        for field, value in changes.items():
            setattr(row, field, value)
        self._campaigns.save_player(self._campaign, row)
        self._seats.clear()

    def _player(self, row: PlayerRow) -> Player:
        return Player(self._rows.setdefault(row.number, row))
