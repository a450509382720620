"""A restore stays restored, on a network that delivers again all that it has."""

import shutil
import time

import pytest

from nightref._cli import backups
from nightref._parsing.schedules import format_time
from nightref._runtime import restored
from nightref.adapter import plain_text
from tests.core.operating.rig import configure, nightref, write_config
from tests.saved_data.make import FOLDER
from tests.support.irc import until

GONE_BACK = "I have been restored from a backup, so this game has gone back to "


class Accident:
    """A campaign is backed up, played on and deleted. The network remembers every message."""

    def __init__(self, start, url, folder, new_database):
        self._start, self._url, self._folder, self._new_database = start, url, folder, new_database
        self.history = []
        self.backup = folder / "lodge.db"

    async def say(self, text, room="#a", *, skew=0.0, **more):
        message = {"id": f"${len(self.history)}", "time": time.time() + skew, **more}
        self.history.append((text, room, message))
        await self.running.wire.say(text, room, **message)
        await self.running.settled()

    async def happen(self, skew=0.0):
        self.running = await self._start(self._url)
        await self.say("!campaign new Lodge tally")
        await self.say("!timezone Asia/Tokyo")
        await self.say("!add kept")
        await self.say("!roll d6", "#idle")
        await self.say("!add")
        self.backed_up = time.time()
        backups.back_up(self.running.service.config, self.backup)
        await self.say("!add mended", edits="$4", skew=skew)
        await self.say("!add lost", skew=skew)
        await self.say("!campaign delete Lodge confirm", skew=skew)
        assert not self.running.bot.store.campaigns.headings()
        await self.running.stop()
        if self._url:
            self._url = self._new_database()
        else:
            (self._folder / "data/nightref.db").unlink()

    def restore(self, *flags):
        config = write_config(self._folder, self._url)
        return nightref("restore", self.backup, *flags, "--config", config).stdout

    def restore_quickly(self):
        backups.restore(configure(self._folder / "data", self._url), self.backup)

    async def start(self):
        self.running = await self._start(self._url)
        for text, room, message in self.history:
            await self.running.wire.say(text, room, **message)
        await self.running.settled()
        return self.running.wire


@pytest.fixture
def accident(start, url, tmp_path, request):
    return Accident(
        start, url, tmp_path, lambda: request.getfixturevalue("postgres").new_database()
    )


@pytest.fixture
def on_sqlite(start, tmp_path):
    return Accident(start, None, tmp_path, None)


async def test_a_deleted_campaign_stays_restored_and_its_room_is_told_once(accident):
    await accident.happen(skew=-600)
    assert "skipped" in accident.restore()
    wire = await accident.start()
    (notice,) = wire.lines()
    times = [format_time(accident.backed_up - ago, "Asia/Tokyo") for ago in (0, 30)]
    assert any(notice.startswith(GONE_BACK + when) for when in times)
    assert wire.lines("#idle") == []
    await accident.say("!campaign delete Lodge confirm", edits="$7")
    await accident.say("!add new")
    assert wire.lines()[1:] == ["added new as 2."]
    await accident.running.stop()

    wire = await accident.start()
    await accident.say("!add last")
    assert wire.lines() == ["added last as 3."]


async def test_with_replay_the_commands_are_obeyed_again(accident):
    await accident.happen()
    accident.history.pop()
    assert "obeyed again, with new dice" in accident.restore("--replay")
    notice, *answers = (await accident.start()).lines()
    assert notice.startswith(GONE_BACK)
    assert "obeyed again" in notice
    assert answers == ["added mended as 2.", "added lost as 3."]


@pytest.mark.parametrize("skew", [-60, 0, 60])
async def test_a_clock_that_is_a_little_off_repeats_nothing_and_skips_nothing_in_silence(
    on_sqlite, skew
):
    await on_sqlite.happen(skew)
    on_sqlite.restore_quickly()
    wire = await on_sqlite.start()
    assert wire.lines()[1:] == [str(restored.SKIPPED)]
    on_sqlite.running.bot.skipped += 40
    await on_sqlite.say("!add new", skew=skew + 40)
    assert wire.lines()[2:] == [str(restored.SKIPPED) if skew < 0 else "added new as 2."]
    on_sqlite.running.bot.skipped += 40
    await on_sqlite.say("!add last", skew=skew + 80)
    assert wire.lines()[3].startswith("added last")


async def test_a_clock_that_is_set_back_after_a_restore_skips_no_new_command(on_sqlite):
    await on_sqlite.happen(skew=-7200)
    on_sqlite.restore_quickly()
    wire = await on_sqlite.start()
    on_sqlite.running.bot.skipped -= 3600
    await on_sqlite.say("!add new", skew=-3600)
    assert wire.lines()[1:] == ["added new as 2."]


async def test_a_code_that_a_room_saw_after_the_backup_stays_void(on_sqlite, start):
    running = await start()
    await running.wire.open_table()
    running.wire.say("!link")
    code = await running.wire.hears("!link ", "gm")
    await running.stop()
    backups.back_up(running.service.config, on_sqlite.backup)
    (running.service.config.data / "nightref.db").unlink()
    on_sqlite.history.append((code, "#b", {"id": "$0", "time": time.time()}))
    on_sqlite.restore_quickly()
    await on_sqlite.start()
    assert not on_sqlite.running.database.all("SELECT 1 FROM code WHERE purpose = 'link'")


async def test_what_was_waiting_in_the_backup_is_marked_as_old(start, tmp_path):
    running = await start()
    await running.wire.open_table()
    await running.wire.ask("!roll d6", who="ida")
    running.wire.dead.update(["#a", "ida"])
    await running.wire.say("!add owl")
    await running.wire.say("!whisper ida The owl is your brother")
    await running.wire.hears("cannot be reached", "gm")
    await running.abort()
    config = running.service.config
    for name in ("first.db", "second.db"):
        backups.back_up(config, tmp_path / name)
        (config.data / "nightref.db").unlink()
        backups.restore(config, tmp_path / name)

    wire = (await start()).wire
    await wire.hears(GONE_BACK)
    await wire.hears("your brother", "ida")
    mark = str(restored.OLD_ANSWER)
    assert wire.lines()[:2] == [mark, "added owl as 1."]
    assert wire.lines("ida").count(mark) == 1


async def test_a_backup_of_format_1_restores_and_is_left_as_it_was(start, url, tmp_path):
    backup = shutil.copy(FOLDER / "format-1/nightref.db", tmp_path / "old.db")
    config = configure(tmp_path / "data", url)
    backups.restore(config, backup)
    assert backup.read_bytes() == (FOLDER / "format-1/nightref.db").read_bytes()
    with config.open_database(writer=True) as database, database.transaction():
        sql = "SELECT network_id FROM room WHERE key = '#lodge'"
        database.run(f"UPDATE network SET kind = 'wire', name = 'home' WHERE id IN ({sql})")
    running = await start(url)
    wire = running.wire
    await wire.say("!campaign end", "#lodge", id="$again", time=time.time() - 600)
    await until(lambda: all(wire.lines(room) for room in ("#lodge", "#woods", "#dust")))
    told = [p.room for p in wire.parcels if GONE_BACK in plain_text(p.spans)]
    assert sorted(told) == ["#dust", "#lodge", "#woods"]
    assert running.bot.store.rooms.playing(1)


def test_the_time_in_a_backups_name_is_believed_only_if_it_can_be_true(tmp_path):
    def time_of(name):
        return restored._time_of(tmp_path / name, 1_000_000_000, 1_100_000_000)

    assert time_of("nightref-backup-20010909-014740.db") == 1_000_000_060
    for name in ("lodge.db", "19990101-000000.db", "20990101-000000.db", "20019999-000000.db"):
        assert time_of(name) == 1_000_000_000
