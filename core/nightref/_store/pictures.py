"""Each campaign's pictures, by key, and the links that open one.

The bytes are shared between campaigns, but can be reached only through a campaign's own row.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

from nightref._base.messages import File
from nightref._files.pictures import KEY, key_of, keys_in, picture_file
from nightref._store.database import Database
from nightref._store.erasures import Erasures
from nightref._store.pages import new_token
from nightref._store.query import GIVEN, fn, insert_row
from nightref._store.schema import (
    Entry,
    Image,
    Outbox,
    Part,
    Picture,
    PictureLink,
    Post,
    Revision,
    Source,
)


class PictureRow(NamedTuple):
    key: str
    player: int
    size: int
    sender: int = 0


def _one(model: Any, campaign: object, key: object) -> Any:
    return (model.campaign == campaign) & (model.key == key)


def _is_held() -> Any:
    return fn.EXISTS(Picture.select(1).where(Picture.image == Image.digest))


def _has_a_key(column: Any) -> Any:
    return column.contains(KEY)


def _naming(column: Any, campaign: int) -> Any:
    return column.model.select(column).where(column.model.campaign == campaign, _has_a_key(column))


class Pictures:
    def __init__(self, database: Database, erasures: Erasures) -> None:
        self._db = database
        self._erasures = erasures

    def add(self, campaign: int, key: str, player: int, picture: File, sender: int = 0) -> None:
        """One that is there already only changes hands."""
        assert picture.dimensions
        digest = key_of(picture.content)
        self._db.meter.pictures = True
        if not self._db.one(lambda: Image.select(1).where(Image.digest == digest)):
            self._db.run(lambda: insert_row(Image), digest, picture.content)
        about = len(picture.content), picture.media_type, *picture.dimensions
        self._db.run(
            lambda: insert_row(Picture, or_update=[Picture.player, Picture.sender]),
            *(campaign, key, player, sender, *about, digest),
        )

    def has(self, campaign: int, key: str) -> bool:
        return bool(self._db.one(lambda: Picture.select(1).where(_one(Picture, campaign, key))))

    def read(self, campaign: int, key: str) -> File | None:
        row = self._db.one(
            lambda: (
                Picture.select(Picture.media_type, Picture.width, Picture.height, Image.content)
                .join(Image)
                .where(_one(Picture, campaign, key))
            )
        )
        return picture_file(key, *row) if row else None

    def rows(self, campaign: int) -> list[PictureRow]:
        return self._db.rows(
            PictureRow, lambda: Picture.select().where(Picture.campaign == campaign)
        )

    def campaigns(self) -> list[int]:
        """Those that have any."""
        return self._db.column(lambda: Picture.select(fn.DISTINCT(Picture.campaign)))

    def delete(self, campaign: int, keys: Iterable[str]) -> None:
        """And the bytes of those that no other campaign has."""
        for key in keys:
            digest = self._db.value(
                lambda: (
                    Picture.delete().where(_one(Picture, GIVEN, GIVEN)).returning(Picture.image)
                ),
                *(campaign, key),
            )
            self._db.run(lambda: Image.delete().where(Image.digest == GIVEN, ~_is_held()), digest)
            self.revoke(campaign, [key])

    def in_the_game(self, campaign: int) -> set[str]:
        """The keys that its state holds now, or its copies of files."""
        texts = self._db.column(lambda: _naming(Part.text, campaign))
        texts += self._db.column(lambda: _naming(Source.text, campaign))
        return keys_in(" ".join(texts))

    def in_the_past(self, campaign: int) -> set[str]:
        """The keys in its log, its posts and its undo history, and in waiting letters."""
        texts = self._db.column(lambda: _naming(Entry.body, campaign))
        texts += self._db.column(lambda: _naming(Post.body, campaign))
        texts += self._db.column(lambda: _naming(Revision.body, campaign))
        texts += self._db.column(lambda: Outbox.select(Outbox.body).where(_has_a_key(Outbox.body)))
        return keys_in(" ".join(texts))

    def token(self, campaign: int, key: str) -> str | None:
        token: str | None = self._db.value(
            lambda: PictureLink.select(PictureLink.token).where(_one(PictureLink, campaign, key))
        )
        return token

    def link(self, campaign: int, key: str) -> None:
        """Give it a token, if it has none."""
        if self.token(campaign, key) is None and self.has(campaign, key):
            self._db.run(lambda: insert_row(PictureLink), new_token(), campaign, key)

    def find(self, token: str) -> File | None:
        row = self._db.one(
            lambda: PictureLink.select(PictureLink.campaign, PictureLink.key).where(
                PictureLink.token == token
            )
        )
        return self.read(*row) if row else None

    def revoke(self, campaign: int, keys: Iterable[str]) -> None:
        for key in keys:
            if token := self.token(campaign, key):
                self._db.run(lambda: PictureLink.delete().where(PictureLink.token == GIVEN), token)
                self._erasures.record("link", token)

    def revoke_all(self, campaign: int) -> None:
        linked = self._db.column(
            lambda: PictureLink.select(PictureLink.key).where(PictureLink.campaign == campaign)
        )
        self.revoke(campaign, linked)
