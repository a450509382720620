"""The links to campaigns' pages."""

import base64
import secrets

from nightref._store.database import Database

TABLE = 0
"""In place of a GM's number: the link that the whole table shares."""

_TOKEN_BYTES = 20


class PageLinks:
    def __init__(self, database: Database) -> None:
        self._db = database

    def token(self, campaign: int, player: int) -> str:
        """The same one each time, until it is revoked."""
        sql = "SELECT token FROM page WHERE campaign_id = ? AND player = ?"
        token: str | None = self._db.value(sql, campaign, player)
        if token is None:
            # Letters and digits only, so that no chat client cuts the link short.
            token = base64.b32encode(secrets.token_bytes(_TOKEN_BYTES)).decode().lower()
            sql = "INSERT INTO page (token, campaign_id, player) VALUES (?, ?, ?)"
            self._db.run(sql, token, campaign, player)
        return token

    def find(self, token: str) -> tuple[int, int] | None:
        """The campaign and the player."""
        row = self._db.one("SELECT campaign_id, player FROM page WHERE token = ?", token)
        return (row[0], row[1]) if row else None

    def revoke(self, campaign: int, player: int) -> None:
        self._db.run("DELETE FROM page WHERE campaign_id = ? AND player = ?", campaign, player)

    def revoke_gms(self, campaign: int) -> None:
        self._db.run("DELETE FROM page WHERE campaign_id = ? AND player <> ?", campaign, TABLE)
