"""A data folder that cannot be written, such as a snapshot or a disk that is failing."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from nightref._store import files, sqlite
from nightref._store.database import StoreFailure
from tests.support.irc_servers import program
from tests.support.processes import NIGHTREF
from tests.support.tables import Tables

FORMAT_1 = Path(__file__).parents[2] / "saved_data/format-1/nightref.db"


@pytest.fixture
def unprivileged(tmp_path):
    """Run the command line as someone who must obey a file's mode, which root need not."""
    drop = [program("setpriv"), "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    (scratch := tmp_path / "scratch").mkdir()

    def run(*arguments):
        done = subprocess.run(
            [*drop, *NIGHTREF, *map(str, arguments)],
            capture_output=True,
            text=True,
            env=os.environ | {"TMPDIR": str(scratch)},
            timeout=120,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert not list(scratch.iterdir())
        return done.stdout + done.stderr

    return run


def left_by(tmp_path, endings):
    """A data folder as a clean stop leaves it, or with the files that a crash leaves too."""
    live, data = tmp_path / "live", tmp_path / "data"
    data.mkdir()
    with sqlite.open_to_write(live) as database:
        Tables(database).lodge().say("gm", "!note The last commit")
        for ending in endings:
            shutil.copy(live / f"nightref.db{ending}", data)
    if not endings:
        shutil.copy(live / "nightref.db", data)
    return data


def freeze(data, folder_mode=0o500):
    for file in data.iterdir():
        file.chmod(0o400)
    data.chmod(folder_mode)
    return contents(data)


def contents(data):
    return {file.name: file.read_bytes() for file in data.iterdir()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("endings", "folder_mode"),
    [([], 0o500), ([], 0o700), (["", "-wal"], 0o500), (["", "-wal", "-shm"], 0o500)],
    ids=["stopped", "only the file", "crashed, without its index", "crashed"],
)
def test_backup_and_export_read_it_as_it_is(unprivileged, tmp_path, endings, folder_mode):
    before = freeze(data := left_by(tmp_path, endings), folder_mode)
    assert "The last commit" in unprivileged("export", "--data", data)
    assert "Wrote" in unprivileged("backup", tmp_path / "copy.db", "--data", data)
    assert b"The last commit" in (tmp_path / "copy.db").read_bytes()
    verdict = unprivileged("doctor", "--data", data)
    assert "FAIL  data folder" in verdict
    assert "campaigns: 1 can be played" in verdict
    assert contents(data) == before


@pytest.mark.slow
def test_an_older_format_is_exported_and_a_backup_asks_for_another_place(unprivileged, tmp_path):
    (data := tmp_path / "data").mkdir()
    shutil.copy(FORMAT_1, data)
    freeze(data)
    assert unprivileged("export", "Lodge", "--gm", "--data", data).startswith("# Lodge")
    assert "Name another place" in unprivileged("backup", "--data", data)
    (data / "nightref.db").chmod(0o000)
    assert "nightref.db: Permission denied" in unprivileged("export", "--data", data)


def test_the_doctor_names_a_folder_of_rulesets_that_it_cannot_read(unprivileged, tmp_path):
    (tmp_path / "rulesets").mkdir(0o000)
    verdict = unprivileged("doctor", "--data", tmp_path)
    assert f"FAIL  rulesets: Cannot use {tmp_path}/rulesets: Permission denied." in verdict
    (tmp_path / "rulesets").chmod(0o700)


def test_a_copy_that_a_bot_disturbs_is_not_trusted(tmp_path, monkeypatch):
    data, copy = left_by(tmp_path, []), shutil.copyfile

    def copy_as_a_bot_starts(source, target):
        copy(source, target)
        (data / "nightref.db-wal").touch()

    monkeypatch.setattr(shutil, "copyfile", copy_as_a_bot_starts)
    with pytest.raises(StoreFailure, match="changed while"):
        files.copy_unchanging([data / "nightref.db", data / "nightref.db-wal"], tmp_path)
