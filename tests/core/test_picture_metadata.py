"""A picture loses all its metadata, however it comes, and stays upright."""

import base64
import io
import json
import random
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from nightref._base.errors import Refusal
from nightref._cli.moving import export_campaign
from nightref._files.pictures import read_picture
from nightref._runtime.config import Config
from nightref._store.sqlite import FILE_NAME, open_to_write
from nightref.adapter import File
from tests.saved_data.make import FOLDER
from tests.support.exports import import_into, resealed
from tests.support.pictures import HOME, photos
from tests.support.tables import Tables

PLAIN, PHOTO = photos()["red.jpg"]


@pytest.mark.parametrize("name", photos())
def test_only_what_draws_it_is_left(name):
    plain, photo = photos()[name]
    assert read_picture(photo, name).content == plain


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("name", ["red.jpg", "red.png", "clear.webp"])
def test_the_orientation_alone_is_kept(name, order):
    content = read_picture(photos(6, order)[name][1], name).content
    assert HOME not in content
    assert bytes.fromhex("4d4d002a 00000008 0001 0112 0003 00000001 00060000 00000000") in content


def test_a_turned_photo_has_the_dimensions_that_it_is_shown_with():
    assert read_picture(photos(6)["red.jpg"][1], "a").dimensions == (2, 3)


def test_a_damaged_picture_is_refused_or_else_comes_out_settled():
    rng, kept = random.Random(1), 0
    for _, photo in [*photos(6).values()] * 500:
        damaged = bytearray(photo[: rng.choice([None, rng.randrange(1, len(photo))])])
        damaged[rng.randrange(len(damaged))] = rng.choice([0, 255, rng.randrange(256)])
        try:
            picture = read_picture(bytes(damaged), "a")
        except Refusal:
            continue
        kept += 1
        assert read_picture(picture.content, "a") == picture
    assert kept > 1000


def test_a_portrait_and_a_posted_picture():
    tables = Tables().lodge()
    tables.say("gm", "!story on")
    tables.say("ida", "!char portrait", file=File("home.jpg", PHOTO))
    tables.say("bram", "Look", file=File("home.gif", photos()["red.gif"][1]))
    assert tables.say("bram", "!sheet Ida").pictures == {"#lodge": PLAIN}
    book = tables.whisper("gm", "export html").text
    for name in ("red.jpg", "red.gif"):
        assert f'base64,{base64.b64encode(photos()[name][0]).decode()}"' in book


def test_a_scenarios_picture():
    text = 'scenario = "A"\nruleset = "pbta"\n[handouts.map]\npicture = "home.jpg"\n'
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("scenario.toml", text)
        archive.writestr("home.jpg", PHOTO)
    tables = Tables()
    tables.say("gm", "!scenario load", file=File("a.zip", packed.getvalue()))
    assert tables.say("gm", "!handout show map").pictures == {"#lodge": PLAIN}


def test_an_imported_picture():
    def with_photo(campaign):
        campaign["pictures"][0][1:] = base64.b64encode(PHOTO).decode(), key

    old = (FOLDER / "format-2/dust.json").read_text()
    key = "picture:" + old.partition('"picture:')[2][:64]
    import_into(tables := Tables(), resealed(old, with_photo))
    assert tables.say("mc", "!handout show map", "#dust").pictures == {"#dust": PLAIN}


def test_a_stored_picture_is_cleaned_by_the_upgrade_and_can_be_exported(tmp_path):
    shutil.copy(FOLDER / "format-2" / FILE_NAME, tmp_path)
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as store, store:
        store.execute("UPDATE picture SET content = ?, media_type = 'image/jpeg'", [PHOTO])
    with open_to_write(tmp_path) as database:
        shown = Tables(database).say("mc", "!handout show map", "#dust")
        assert shown.pictures == {"#dust": PLAIN}
        assert HOME not in (tmp_path / FILE_NAME).read_bytes()
    export_campaign(Config(tmp_path), "dust", "json", False, tmp_path / "dust.json")
    text = (tmp_path / "dust.json").read_text()
    assert base64.b64decode(json.loads(text)["campaign"]["pictures"][0][1]) == PLAIN
    import_into(tables := Tables(), text)
    assert tables.say("mc", "!handout show map", "#dust").pictures == {"#dust": PLAIN}
