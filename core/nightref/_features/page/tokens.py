"""The links to campaigns' pages."""

from nightref._parsing.codes import new_token
from nightref._store import Store
from nightref._store.schema import StoredPage

TABLE = 0
"""In place of a player's number: the link that the whole table shares."""


class PageLinks:
    def __init__(self, store: Store) -> None:
        self._db = store.database
        self._erasures = store.erasures

    def token(self, campaign: int, player: int) -> str:
        """A player gets the same token each time, until it is revoked."""
        token: str | None = self._db.value(
            lambda: StoredPage.select(StoredPage.token).where(
                StoredPage.campaign == campaign, StoredPage.player == player
            )
        )
        if token is None:
            token = new_token()
            self._db.run(lambda: StoredPage.insert(token=token, campaign=campaign, player=player))
        return token

    def find(self, token: str) -> tuple[int, int] | None:
        """The campaign and the player that the token is for."""
        row = self._db.one(
            lambda: StoredPage.select(StoredPage.campaign, StoredPage.player).where(
                StoredPage.token == token
            )
        )
        return (row[0], row[1]) if row else None

    def revoke(self, campaign: int, player: int) -> None:
        for token in self._db.column(
            lambda: (
                StoredPage.delete()
                .where(StoredPage.campaign == campaign, StoredPage.player == player)
                .returning(StoredPage.token)
            )
        ):
            self._erasures.record("link", token)

    def holders(self, campaign: int) -> list[int]:
        """The numbers of the players who have a link, `TABLE` among them."""
        return self._db.column(
            lambda: StoredPage.select(StoredPage.player).where(StoredPage.campaign == campaign)
        )
