"""Deleting a campaign. A long one takes several steps, so that no other table waits for it."""

import time
from typing import Any

from nightref._store.database import Database
from nightref._store.query import GIVEN, fn, peewee
from nightref._store.schema import (
    TABLES,
    StoredCampaign,
    StoredEntry,
    StoredImage,
    StoredPassage,
    StoredPicture,
    StoredPost,
    StoredRevision,
    StoredRoom,
    StoredShift,
    StoredSource,
)

_SECONDS = 0.02
_ROWS_A_STEP: dict[Any, int] = {
    StoredPost: 200,
    StoredEntry: 500,
    StoredShift: 500,
    StoredRevision: 20,
    StoredSource: 4,
}


def _disown_passages() -> Any:
    some = StoredPassage.select(StoredPassage.id).where(StoredPassage.campaign == GIVEN).limit(500)
    return (
        StoredPassage.update(campaign=None)
        .where(StoredPassage.id.in_(some))
        .returning(StoredPassage.id)
    )


def _delete_some(model: Any) -> Any:
    _, *rest = model._meta.get_primary_keys()  # noqa: SLF001
    some = model.select(*rest).where(model.campaign == GIVEN).limit(_ROWS_A_STEP[model])
    return model.delete().where(model.campaign == GIVEN, peewee.Tuple(*rest).in_(some))


def _delete_an_image() -> Any:
    held = StoredPicture.select(1).where(StoredPicture.image == StoredImage.digest)
    loose = StoredImage.select(StoredImage.digest).where(~fn.EXISTS(held)).limit(1)
    return StoredImage.delete().where(StoredImage.digest.in_(loose)).returning(StoredImage.digest)


class Purge:
    def __init__(self, database: Database) -> None:
        self._db = database

    def begin(self, campaign: int) -> None:
        """Make the campaign unreachable. A short campaign goes at once."""
        models: list[Any] = [
            m for m in TABLES if m not in (StoredRoom, StoredPassage, *_ROWS_A_STEP)
        ]
        for model in models:
            if isinstance(getattr(model, "campaign", None), peewee.ForeignKeyField):
                rows = model.delete().where(model.campaign == GIVEN)
                self._db.run(self._db.dialect.text(rows), campaign)
        self._db.run(
            lambda: StoredRoom.update(campaign=None).where(StoredRoom.campaign == campaign)
        )
        self._db.run(
            lambda: StoredCampaign.update(deleted=1, name="", due=None).where(
                StoredCampaign.id == campaign
            )
        )
        self.go_on()

    def go_on(self) -> bool:
        """Work for a moment. Say whether there was anything to do."""
        deadline, worked = time.monotonic() + _SECONDS, False
        while (not worked or time.monotonic() < deadline) and self._step():
            worked = True
        return worked

    def _step(self) -> bool:
        db = self._db
        campaign = db.value(
            lambda: StoredCampaign.select(StoredCampaign.id).where(StoredCampaign.deleted == 1)
        )
        if campaign is None:
            return bool(db.all(_delete_an_image))
        for model in _ROWS_A_STEP:
            some = db.dialect.text(_delete_some(model).returning(model.campaign))
            if db.all(some, campaign, campaign):
                return True
        if not db.all(_disown_passages, campaign):
            db.run(lambda: StoredCampaign.delete().where(StoredCampaign.id == campaign))
        return True
