"""What was erased after a backup does not come back with it."""

import re
import shutil
from contextlib import ExitStack

import pytest

from nightref._cli import backups
from nightref._features.page.tokens import PageLinks
from nightref._runtime.config import BotSettings, Config
from nightref._store.erasures import FILE_NAME
from nightref.adapter import File
from tests.saved_data.make import FOLDER
from tests.support.pictures import png
from tests.support.tables import Tables


class Host:
    def __init__(self, folder, url, new_url):
        self.data, self.backup, self._new_url = folder / "data", folder / "lodge.db", new_url
        self.opened, self._url = ExitStack(), url

    @property
    def config(self):
        return Config(self.data, BotSettings(database=self._url))

    def start(self):
        return Tables(self.opened.enter_context(self.config.open_database(writer=True)))

    def back_up(self):
        self.backup.unlink(missing_ok=True)
        backups.back_up(self.config, self.backup)

    def restore(self):
        self.opened.close()
        (self.data / "nightref.db").unlink(missing_ok=True)
        self._url = self._url and self._new_url()
        backups.restore(self.config, self.backup)
        return self.start()

    def holds(self, *words):
        """Which are in the store, or in any other file of the data folder."""
        self.back_up()
        files = [self.backup, *(path for path in self.data.iterdir() if path.is_file())]
        return [word for word in words if any(word.encode() in f.read_bytes() for f in files)]


@pytest.fixture
def host(tmp_path, url, request):
    host = Host(tmp_path, url, lambda: request.getfixturevalue("postgres").new_database())
    with host.opened:
        yield host


def test_someone_forgotten_stays_so_until_they_come_back(host):
    tables = host.start().lodge()
    tables.say("gm", "!story on")
    for text in ("!char new Ivy", "!note nightjar", "!macro petrel 1d6", "A curlew.", "!find x"):
        tables.say("zoltan", text)
    tables.say("gm", "!whisper zoltan bittern")
    host.back_up()
    tables.whisper("@zoltan", f"iam {tables.whisper('zoltan', 'iam').code}")
    tables.whisper("@zoltan", "forget me")

    tables = host.restore()
    assert host.holds("zoltan", "nightjar", "petrel", "curlew", "bittern", "bram") == ["bram"]
    assert "Ivy 5 SP" in tables.say("ida", "!status").text

    tables.say("zoltan", "!note heron")
    host.back_up()
    assert "zoltan notes: heron" in host.restore().say("ida", "!note").text


def test_each_other_kind_of_erasure_is_made_again(host):
    tables = host.start().lodge()
    tables.say("@gm", f"!link {tables.whisper('gm', 'link').code}", "!den")
    tables.say("gm", "!story on")
    tables.say("ida", "A nightjar calls.")
    tables.say("bram", "A curlew calls.", id="$1")
    tables.say("bram", "A heron calls.", id="$2")
    tables.whisper("bram", "note petrel")
    tables.whisper("bram", "note wren")
    tables.whisper("gm", "whisper Ida Look", file=File("a.png", png(), "image/png"))
    code = tables.whisper("bram", "recovery").text
    with tables.store.database.transaction():
        revoked, kept = (PageLinks(tables.store).token(1, player) for player in (2, 3))
    host.back_up()
    tables.say("ida", "!story me off")
    tables.say("bram", "", retracts="$1")
    for who, text in [
        ("bram", "note remove 1"),
        ("gm", "pictures clear confirm"),
        ("ida", "page revoke"),
        ("bram", "recovery"),
    ]:
        assert not tables.whisper(who, text).refused

    tables = host.restore()
    assert host.holds("nightjar", "curlew", "petrel", "heron", "wren") == ["heron", "wren"]
    assert "without your posts" in tables.say("ida", "!story").text
    assert tables.campaign().pictures.rows() == []
    assert [PageLinks(tables.store).find(token) for token in (revoked, kept)] == [None, (1, 3)]
    assert tables.whisper("thief", "iam " + re.search(r"\w{4}(-\w{4})+", code)[0]).refused


def test_a_deleted_campaign_comes_back_by_name_without_those_since_forgotten(host, capsys):
    tables = host.start().lodge()
    tables.say("ida", "!note nightjar")
    host.back_up()
    tables.say("gm", "!campaign delete Lodge confirm")
    tables.say("ida", "!forget me")
    assert "Bram 5 SP" in host.restore().say("gm", "!status").text
    assert "#1 Lodge was deleted since" in capsys.readouterr().out
    assert host.holds("nightjar") == []


def test_a_backup_of_an_earlier_format_is_no_way_back(host):
    shutil.copy(FOLDER / "format-1/nightref.db", host.backup)
    tables = host.restore()
    tables.whisper("ida", "forget me")
    tables = host.restore()
    assert tables.store.people.known_as("ida") == []
    assert tables.store.people.known_as("bram")


def test_a_list_that_was_cut_short_is_made_whole_by_the_next_writer(host):
    tables = host.start().lodge()
    host.back_up()
    tables.say("ida", "!forget me")
    host.opened.close()
    (host.data / FILE_NAME).write_bytes((host.data / FILE_NAME).read_bytes()[:-5])
    host.start().say("bram", "!forget me")
    assert [account.key for account in host.restore().store.people.all_accounts()] == ["gm"]


async def test_a_running_bot_lists_an_erasure_before_it_answers(start, url, tmp_path):
    running = await start(url)
    assert "forgotten" in await running.wire.ask("!forget me", who="zoltan")
    listed = (tmp_path / "data" / FILE_NAME).read_text()
    assert listed.split()[0] == "account"
    assert "zoltan" not in listed
