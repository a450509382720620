"""Save a store and its exports in the current format: python -m tests.saved_data.make

Run it again whenever the new format changes. The files of a released format never change.
"""

import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from nightref._cli.moving import export_campaign
from nightref._engine.addressing import Place, letter_to
from nightref._runtime.config import Config
from nightref._store.migrations import current_version
from nightref._store.sqlite import FILE_NAME
from nightref.adapter import File, Span
from tests.support.pictures import png
from tests.support.tables import Tables

FOLDER = Path(__file__).parent

# Who speaks, what they say (in private without a prefix), and the faces of the dice.
GAMES = {
    "lodge": [
        ("gm", "!campaign new Lodge dead-of-night"),
        ("ida", "!char new Ida identify=6 escape=7 assault=4"),
        ("bram", "!char new Bram assault=7"),
        ("gm", "monster new Owlman assault=4 sp=6 tension=2"),
        ("gm", "!timezone Europe/London"),
        ("ida", "!timezone me Europe/Lisbon"),
        ("gm", "!rules set nudge_after 12h"),
        ("ida", "!line spiders"),
        ("gm", "!story on"),
        ("gm", "!scene start The cellar"),
        ("ida", "!say Ida Who is there?"),
        ("ida", "!macro flee 2d10+7"),
        ("ida", "!note The key is under the owl, señor 🦉"),
        ("gm", "!whisper Ida The portrait has your face"),
        ("bram", "!gmroll 1d20", 17),
        ("ida", "!check assault vs Owlman risk", 3, 5),
        ("gm", "!monster enter Owlman"),
        ("gm", "!scene start The stairs"),
        ("gm", "!remind in 10m the lights fail"),
        ("gm", "!remind every friday 19:30 light the candles"),
        ("gm", "!night saturday 20:00"),
        ("ida", "!rsvp yes"),
        ("gm", "!call Ida escape"),
        ("bram", "!rest"),
        ("ida", "!spend inspiration assault"),
        ("ida", "!check", 9, 3),
        ("bram", "!spend inspiration assault"),
        ("gm", "!undo"),
    ],
    "woods": [
        ("gale", "!campaign new Woods horrors"),
        ("sam", "!char new Sam reaction=3 vigor=4 shooting=2 running=1 ammo=6"),
        ("gale", 'horror new Stag reaction=2 running=3 weakness="silver"'),
        ("gale", "!rules set ties succeed"),
        ("gale", "!scene start The nest"),
        ("sam", "!check reaction shooting vs 2", 8, 5, 2),
        ("gale", "!horror enter Stag"),
        ("sam", "!check reaction running vs 0 willpower", 5, 1, 1),
        ("sam", "!char set Sam vigor=5"),
        ("sam", "!remind in 1h the battery dies"),
    ],
    "dust": [
        ("mc", "!campaign new Dust pbta"),
        ("vee", "!char new Vee cool=1"),
        ("mc", "!rules set xp_for_failure on"),
        ("mc", "!scene start The salt road"),
        ("mc", "handout new map The salt flats"),
        ("mc", "handout show map Vee"),
        ("vee", "!check cool", 1, 2),
        ("mc", "!harm Vee +2"),
    ],
}


def play(tables):
    for room, lines in GAMES.items():
        for who, text, *dice in lines:
            file = File("map.png", png()) if text.startswith("handout new") else None
            where = f"#{room}" if text[0] == "!" else None
            answers = tables.say(who, text, where, dice=dice, file=file)
            assert answers.letters, text
            assert not answers.refused, f"{text}: {answers.text}"
            tables.wait(1)
    assert not tables.say(
        "@gm", f"!link {tables.say('gm', '!link').code}", "!hall", id="$1"
    ).refused
    assert not tables.whisper("@ida", f"iam {tables.whisper('ida', 'iam').code}").refused
    with tables.store.database.transaction():
        tables.store.rooms.remember(tables.irc, "mask:ida", "ida", "ida")
        place = Place(tables.irc, None, "bram")
        tables.store.mail.queue(letter_to(place, [Span("Still on its way")], tables.stage.now))


def make(target):
    with tempfile.TemporaryDirectory() as folder:
        config = Config(Path(folder))
        with config.open_database(writer=True) as database:
            play(Tables(database))
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir()
        for name in GAMES:
            export_campaign(config, name, "json", False, target / f"{name}.json")
        shutil.copyfile(config.data / FILE_NAME, target / FILE_NAME)
    with closing(sqlite3.connect(target / FILE_NAME)) as store:
        # Small pages make a small file.
        store.executescript("PRAGMA journal_mode = delete; PRAGMA page_size = 512; VACUUM")


if __name__ == "__main__":
    make(FOLDER / f"format-{current_version()}")
