"""Importing as `nightref import` does, and editing an export so that its checksum still holds."""

import json

from nightref._cli.import_trial import try_out
from nightref._features.archive import copying as archive
from nightref._features.archive.format import checksum, read_export


def import_into(tables, text):
    saved, catalog = read_export(text, "lodge.json"), tables.stage.services.catalog
    try_out(catalog, saved, "lodge.json", tables.stage.now)
    with tables.store.database.transaction():
        return archive.restore(tables.store, catalog, saved, "lodge.json", tables.stage.now)


def resealed(text, change):
    envelope = json.loads(text)
    change(envelope["campaign"])
    return json.dumps(envelope | {"checksum": checksum(envelope["campaign"])})
