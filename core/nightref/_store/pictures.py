"""Each campaign's pictures, by key, and the links that open one.

The bytes are shared between campaigns, but can be reached only through a campaign's own row.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from nightref._base.messages import File
from nightref._files.pictures import KEY, key_of, keys_in, picture_file
from nightref._parsing.codes import new_token
from nightref._store.database import Database
from nightref._store.erasures import Erasures
from nightref._store.query import GIVEN, fn, insert_row
from nightref._store.schema import (
    StoredEntry,
    StoredImage,
    StoredOutbox,
    StoredPart,
    StoredPicture,
    StoredPictureLink,
    StoredPost,
    StoredRevision,
    StoredSource,
)


class PictureRow(NamedTuple):
    key: str
    player: int
    size: int
    sender: int = 0


def _one(model: Any, campaign: object, key: object) -> Any:
    return (model.campaign == campaign) & (model.key == key)


def _is_held() -> Any:
    return fn.EXISTS(StoredPicture.select(1).where(StoredPicture.image == StoredImage.digest))


def _has_a_key(column: Any) -> Any:
    return column.contains(KEY)


def _naming(column: Any, campaign: int) -> Any:
    return column.model.select(column).where(column.model.campaign == campaign, _has_a_key(column))


class Pictures:
    def __init__(self, database: Database, erasures: Erasures) -> None:
        self._db = database
        self._erasures = erasures

    def add(self, campaign: int, key: str, player: int, picture: File, sender: int = 0) -> None:
        """Store a picture. If the campaign has the key already, only its owner changes."""
        assert picture.dimensions
        digest = key_of(picture.content)
        self._db.meter.pictures = True
        if not self._db.one(lambda: StoredImage.select(1).where(StoredImage.digest == digest)):
            self._db.run(lambda: insert_row(StoredImage), digest, picture.content)
        about = len(picture.content), picture.media_type, *picture.dimensions
        self._db.run(
            lambda: insert_row(
                StoredPicture, or_update=[StoredPicture.player, StoredPicture.sender]
            ),
            *(campaign, key, player, sender, *about, digest),
        )

    def has(self, campaign: int, key: str) -> bool:
        return bool(
            self._db.one(lambda: StoredPicture.select(1).where(_one(StoredPicture, campaign, key)))
        )

    def read(self, campaign: int, key: str) -> File | None:
        row = self._db.one(
            lambda: (
                StoredPicture.select(
                    StoredPicture.media_type,
                    StoredPicture.width,
                    StoredPicture.height,
                    StoredImage.content,
                )
                .join(StoredImage)
                .where(_one(StoredPicture, campaign, key))
            )
        )
        return picture_file(key, *row) if row else None

    def rows(self, campaign: int) -> list[PictureRow]:
        return self._db.rows(
            PictureRow, lambda: StoredPicture.select().where(StoredPicture.campaign == campaign)
        )

    def campaigns(self) -> list[int]:
        """The campaigns that have pictures."""
        return self._db.column(lambda: StoredPicture.select(fn.DISTINCT(StoredPicture.campaign)))

    def delete(self, campaign: int, keys: Iterable[str]) -> None:
        """Delete pictures, and their bytes if no other campaign has them."""
        for key in keys:
            digest = self._db.value(
                lambda: (
                    StoredPicture.delete()
                    .where(_one(StoredPicture, GIVEN, GIVEN))
                    .returning(StoredPicture.image)
                ),
                *(campaign, key),
            )
            self._db.run(
                lambda: StoredImage.delete().where(StoredImage.digest == GIVEN, ~_is_held()), digest
            )
            self.revoke(campaign, [key])

    def in_the_game(self, campaign: int) -> set[str]:
        """The keys in the campaign's present state and in its copies of files."""
        texts = self._db.column(lambda: _naming(StoredPart.text, campaign))
        texts += self._db.column(lambda: _naming(StoredSource.text, campaign))
        return keys_in(" ".join(texts))

    def in_the_past(self, campaign: int) -> set[str]:
        """The keys in the campaign's log, posts and undo history, and in waiting letters."""
        texts = self._db.column(lambda: _naming(StoredEntry.body, campaign))
        texts += self._db.column(lambda: _naming(StoredPost.body, campaign))
        texts += self._db.column(lambda: _naming(StoredRevision.body, campaign))
        texts += self._db.column(
            lambda: StoredOutbox.select(StoredOutbox.body).where(_has_a_key(StoredOutbox.body))
        )
        return keys_in(" ".join(texts))

    def token(self, campaign: int, key: str) -> str | None:
        token: str | None = self._db.value(
            lambda: StoredPictureLink.select(StoredPictureLink.token).where(
                _one(StoredPictureLink, campaign, key)
            )
        )
        return token

    def link(self, campaign: int, key: str) -> None:
        """Give a picture a token, if it has none."""
        if self.token(campaign, key) is None and self.has(campaign, key):
            self._db.run(lambda: insert_row(StoredPictureLink), new_token(), campaign, key)

    def find(self, token: str) -> File | None:
        row = self._db.one(
            lambda: StoredPictureLink.select(
                StoredPictureLink.campaign, StoredPictureLink.key
            ).where(StoredPictureLink.token == token)
        )
        return self.read(*row) if row else None

    def revoke(self, campaign: int, keys: Iterable[str]) -> None:
        for key in keys:
            if token := self.token(campaign, key):
                self._db.run(
                    lambda: StoredPictureLink.delete().where(StoredPictureLink.token == GIVEN),
                    token,
                )
                self._erasures.record("link", token)

    def revoke_all(self, campaign: int) -> None:
        linked = self._db.column(
            lambda: StoredPictureLink.select(StoredPictureLink.key).where(
                StoredPictureLink.campaign == campaign
            )
        )
        self.revoke(campaign, linked)
