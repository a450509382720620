"""The files that the command line writes, and the copies that it could leave behind."""

import os
import pty
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from nightref._base.errors import SetupError
from nightref._cli import moving
from nightref._runtime.config import Config
from nightref._store import sqlite
from nightref._store.files import whole_file
from tests.core.operating.rig import nightref
from tests.saved_data.make import FOLDER
from tests.support.processes import NIGHTREF
from tests.support.tables import Tables

pytestmark = pytest.mark.thorough

KILLED = """
import os, pathlib, sys
from nightref._store.files import whole_file
with whole_file(pathlib.Path(sys.argv[1])) as partial:
    partial.write_text("nightjar")
    os._exit(1)
"""


@pytest.fixture
def data(tmp_path):
    with sqlite.open_to_write(tmp_path / "data") as database:
        Tables(database).lodge()
    return tmp_path / "data"


def killed_while_writing(target):
    target.parent.mkdir(exist_ok=True)
    subprocess.run([sys.executable, "-c", KILLED, target], check=False)
    assert list(target.parent.glob("*.partial"))


def test_a_name_that_ends_in_a_slash_is_a_folder(data, tmp_path):
    assert nightref("backup", f"{tmp_path}/safe/", "--data", data).returncode == 0
    killed_while_writing(tmp_path / "safe/lodge.db")
    (tmp_path / "safe/film.partial").touch()
    time.sleep(1)
    assert nightref("backup", f"{tmp_path}/safe/", "--data", data).returncode == 0
    assert len(list(tmp_path.glob("safe/nightref-backup-*.db"))) == 2
    assert [path.name for path in tmp_path.glob("safe/*.partial")] == ["film.partial"]


def test_an_erasure_sweeps_what_killed_backups_left_but_not_one_being_written(data):
    with sqlite.open_to_write(data) as database:
        killed_while_writing(data / "backups/lodge.db")
        (data / "backups/nightref-backup-20260101-000000.db.partial").write_text("nightjar")
        Tables(database).say("ida", "!forget me")
        assert list((data / "backups").iterdir()) == []
        with whole_file(data / "backups/lodge.db") as partial:
            partial.write_text("whole")
            Tables(database).say("bram", "!forget me")
    assert [path.read_text() for path in (data / "backups").iterdir()] == ["whole"]


async def test_an_upgrades_copy_is_listed_and_expires_but_no_backup_does(tmp_path, start):
    (data := tmp_path / "data").mkdir()
    shutil.copy(FOLDER / "format-2/nightref.db", data)
    running = await start()
    nightref("backup", "--data", data)
    (copy,), (backup,) = data.glob("nightref-format-2-*.db"), data.glob("backups/*")
    assert f"note  copy: {copy} holds" in nightref("doctor", "--data", data).stdout
    for days, stays in ((29, True), (31, False)):
        for path in (copy, backup):
            os.utime(path, (time.time() - days * 86_400,) * 2)
        await running.bot.tidy()
        await running.bot.drain()
        await running.stop()
        assert (copy.exists(), backup.exists()) == (stays, True)
        running = await start()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("typed", "flags", "deleted"),
    [("\n", [], False), ("\4", [], False), ("y\n", [], True), ("", ["--yes"], True)],
)
def test_deleting_a_campaign_at_a_terminal_asks_first(data, typed, flags, deleted):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed.encode())
    command = [*NIGHTREF, "campaigns", "delete", "1", *flags, "--data", data]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert ("for good, with no undo?" in done.stdout) == (not flags)
    assert (done.returncode == 0) == deleted
    assert ("Lodge" not in nightref("campaigns", "--data", data).stdout) == deleted


def test_a_configuration_that_does_not_fit_on_the_disk_is_not_left_half_written(tmp_path):
    done = nightref("init", "--config", tmp_path / "nightref.toml", largest_file=100)
    assert (done.returncode, len(done.stdout.splitlines())) == (1, 1)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["book.epub", "book.html", "log.md", "lodge.json"])
def test_an_export_on_a_full_disk_is_one_line_and_spares_the_earlier_file(data, tmp_path, name):
    (earlier := tmp_path / name).write_text("earlier")
    with sqlite.open_to_write(data):
        done = nightref("export", "-o", earlier, "--data", data, largest_file=50)
    assert (done.returncode, done.stdout.splitlines()) == (
        1,
        [f"nightref: Cannot write {earlier}: File too large."],
    )
    assert earlier.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {data, earlier}


@pytest.mark.parametrize("arguments", [["campaigns"], ["export", "--format", "epub"]])
def test_printing_to_a_full_disk_is_one_line(data, arguments):
    with Path("/dev/full").open("wb") as full:
        command = [*NIGHTREF, *arguments, "--data", data]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, timeout=120)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, line.endswith("No space left on device.")) == (1, True)


def test_an_export_into_a_folder_can_be_imported_whatever_its_size(data, tmp_path, monkeypatch):
    assert nightref("export", "-o", f"{tmp_path}/out/", "--data", data).returncode == 0
    monkeypatch.setattr(moving, "MAX_BYTES", 200)
    moving.import_campaign(Config(tmp_path / "other"), tmp_path / "out/lodge.json")
    with pytest.raises(SetupError, match="limit"):
        moving.import_campaign(Config(tmp_path / "other"), data / "nightref.db")
