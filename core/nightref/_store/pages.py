"""The links to campaigns' pages."""

from nightref._store.database import Database


class PageLinks:
    def __init__(self, database: Database) -> None:
        self._db = database

    def revoke(self, campaign: int, player: int) -> None:
        self._db.run("DELETE FROM page WHERE campaign_id = ? AND player = ?", campaign, player)
