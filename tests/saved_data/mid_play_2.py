"""Five games that format 2 left in mid-play, and several ways in which they go on.

The folder `format-2-in-mid-play` was made by running this file in a checkout of commit 5f0faf6,
and is never made again. Its `answers.json` is what that release said to each of `AFTER`.
"""

import json
import random
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

# Who speaks, and what they say: in private without a prefix, and as plain talk after a quote.
BEFORE = {
    "lodge": """
        gm: !campaign new Lodge dead-of-night | ida: !char new Ida escape=7 | bram: !char new Bram
        cleo: !char new Cleo | gm: monster new Owlman assault=4 sp=6 | gm: monster new Shade
        gm: !timezone Europe/London | gm: !rules set idle_after 30h | gm: !story on
        cleo: !story me off | ida: !line spiders | bram: !veil torture | gm: !macro table stab 1d6+2
        gm: !threshold 3 Owls hoot | gm: threshold 6 Clocks stop | gm: threshold 12 Walls bleed
        gm: !item add Ida Rope=2 | gm: item add Shade Knife | gm: !sp all +4
        gm: !scene start The cellar | gm: !clue Ash | bram: !spend clue Mud | gm: !clue Wax
        ida: !spend item Matches | ida: !item give Matches Cleo | cleo: !spend clue Soot
        gm: !monster enter Owlman | gm: !monster reveal Owlman assault | ida: "Who is there?
        gm: !night every friday 19:30 | ida: !rsvp yes | bram: !rsvp maybe | cleo: !away 1h
        gm: remind in 20-30m bang | ida: remind every 20h pills | gm: !remind every monday 9:00 bins
        gm: !condition add Bram Shaken for scene | bram: !risk escape | ida: !risk assault vs Owlman
        ida: !reroll | gm: !ask Cleo Bram: Well? | bram: "I wait. | gm: !call Cleo escape risk
        ida: !char set escape=8 | bram: !spend clue Blood | cleo: !spend item Lamp
        gm: threshold 9 Dawn | gm: !undo | gm: !undo
    """,
    "woods": """
        gale: !campaign new Woods horrors | sam: !char new Sam reaction=6 shooting=2 ammo=6
        tess: !char new Tess vigor=2 | gale: horror new Stag weakness=silver | gale: horror new Moth
        gale: !scene start The nest | gale: !horror enter Stag | gale: !horror reveal Stag weakness
        gale: !item add Sam Flare=3 | gale: !clue Tracks | gale: !scare Tess frightening vs=30
        sam: !check reaction shooting vs 4 shot | gale: !call Tess vigor vs Stag
        gale: !ask Sam Where to? | sam: "North. | sam: !char set vigor=5
        gale: !horror reveal Stag vigor | gale: !undo
    """,
    "keep": """
        dm: !campaign new Keep d20 | vee: !char new Vee strength=12 hp=12 | kit: !char new Kit
        dm: npc new Goblin hp=30 | dm: npc new Rat | dm: !scene start The gate | dm: !hp Rat -1
        dm: !clock new Alarm 6 | dm: !clock tick Alarm 2 | dm: !order roll Goblin | dm: !next
        dm: !condition add Kit Prone for 2h | vee: !check attack strength vs Goblin
        dm: !call Kit wisdom | vee: !char set wisdom=2 | dm: !deck new Fate | vee: !draw Fate
        dm: !next | dm: !clock tick Alarm | dm: !undo | dm: !undo
    """,
    "hull": """
        mu: !campaign new Hull alien | rip: !char new Rip | ash: !char new Hicks
        mu: !scene start The vents | mu: !stress Rip +1 | rip: !check strength
        ash: !check wits | ash: !push | mu: !remind in 2h alarm | mu: !pause
    """,
    "attic": """
        max: !campaign new Attic dead-of-night | max: scenario about Rain | max: scenario notes Lie
        max: !char offer Nell escape=8 | max: !item add Nell Shells=2 | max: clock new Flood 6
        max: monster new Doll sp=3 about=Cracked | max: monster spec Doll Stare obscure rating=9
        max: item add Doll Key | max: condition add Doll Still | max: threshold 6 Hush
        max: handout new Note Run | max: scene plan Up | max: !rules set tension_max 9
        max: !scene next | max: !monster enter Doll | max: !sp Doll -1 | max: item drop Key
        max: !rules set tension_max 15 | max: threshold 6 Scream | max: clock remove Flood
        max: scenario notes Twice | max: !undo
    """,
}

_LOOK = {
    "lodge": "gm: status | ida: !clues | gm: threshold | ida: !sheet | cleo: !sheet",
    "woods": "gale: status | sam: !sheet Stag | sam: !item",
    "keep": "dm: status | dm: sheet Goblin",
    "hull": "mu: status",
}


def _there_and_back(room, steps):
    gm = _LOOK[room].partition(":")[0]
    undo, redo = (f"{gm}: !{word} |" * 3 + _LOOK[room] + "|" for word in ("undo", "redo"))
    return undo * steps + redo * (steps + 1)


AFTER = {
    "playing on": {
        "lodge": """
            gm: !redo | gm: !redo | gm: threshold | cleo: !item | ida: !hold Cleo | cleo: !item
            ida: !hold Bram | ida: !clues | bram: !hold Ida | gm: !clue Salt | ida: !clues
            cleo: !check | gm: !approve | gm: !ask | cleo: "Nothing. | gm: !night | ida: !line
            gm: !remind list | gm: remind list | ida: remind list | gm: !remind in 5m tea
            ida: !roll stab | cleo: !story | ida: !story | cleo: !back | gm: !tension 12
            gm: sheet Shade | ida: !item | gm: !monster remove Shade | gm: !status | gm: !recap
        """,
        "woods": """
            gale: owed | gale: !redo | sam: !sheet Stag | tess: !check | gale: !approve
            sam: !item give Flare Tess | sam: !clues | gale: !status
        """,
        "keep": """
            vee: !order | vee: !clock | dm: !redo | dm: !redo | dm: !next | dm: !approve | dm: !call
            kit: !check | kit: !sheet | dm: deck | dm: !log 3
        """,
        "hull": "rip: !check wits | mu: !remind list | mu: !resume | mu: !remind list",
    },
    "rerolling": {
        "lodge": "bram: !reroll | cleo: !hold Ida | ida: !reroll | gm: status | gm: !why Bram",
        "woods": "sam: !fumble | gale: status",
        "hull": "mu: !resume | rip: !push | ash: !push | mu: status",
    },
    "voiding": {
        "lodge": "gm: !void Ida | gm: !void Bram | gm: status | gm: !undo | gm: status",
        "woods": "gale: !void Sam | gale: !void Tess | gale: status",
        "keep": "dm: !void Vee | dm: sheet Goblin",
        "hull": "mu: !resume | mu: !void Hicks | mu: !void Rip | mu: status",
    },
    "saving": {
        "lodge": "gm: scenario save",
        "woods": "gale: scenario save",
        "keep": "dm: scenario save",
        "attic": "max: scenario save | max: !redo | max: scenario save |"
        + "max: !undo |" * 14
        + "max: scenario save",
    },
    "undoing": {
        "lodge": _there_and_back("lodge", 10),
        "woods": _there_and_back("woods", 4),
        "keep": _there_and_back("keep", 5),
        "hull": "mu: !resume |" + _there_and_back("hull", 2),
    },
}


def play(tables, games):
    """Give each line with what was heard. The dice depend on the line's place alone."""
    heard = []
    for room, script in games.items():
        for line in filter(None, map(str.strip, script.replace("\n", "|").split("|"))):
            who, text = line.split(": ", 1)
            tables.stage.services.die = random.Random(len(heard)).randint
            answers = tables.say(who, text.lstrip('"'), f"#{room}" if text[0] in '!"' else None)
            assert games is not BEFORE or not answers.refused, f"{line}: {answers.text}"
            heard.append([line, answers.places, answers.text])
            tables.wait(1)
    return heard


def go_on(tables, way):
    tables.stage.now += 200
    heard = play(tables, AFTER[way])
    for day in range(1, 4):
        answers = tables.wait(86_400)
        heard.append([f"day {day}", answers.places, sorted(answers.text.split("\n"))])
    return heard


def make(target):
    from nightref._cli.moving import export_campaign
    from nightref._runtime.config import Config
    from tests.support.tables import Tables

    with tempfile.TemporaryDirectory() as folder:
        config = Config(Path(folder))
        with config.open_database(writer=True) as database:
            play(tables := Tables(database), BEFORE)
            tables.say("@gm", f"!link {tables.say('gm', '!link').code}", "!hall")
            tables.say("gm", "!relay on")
        for name in BEFORE:
            export_campaign(config, name, "json", False, target / f"{name}.json")
        with closing(sqlite3.connect(config.data / "nightref.db")) as store:
            store.execute("PRAGMA page_size = 512")
            store.execute("VACUUM INTO ?", [str(target / "nightref.db")])
    ways = []
    for way in AFTER:
        with tempfile.TemporaryDirectory() as folder:
            shutil.copy(target / "nightref.db", folder)
            with Config(Path(folder)).open_database(writer=True) as database:
                lines = [json.dumps(x, ensure_ascii=False) for x in go_on(Tables(database), way)]
        ways.append(f'"{way}": [\n' + ",\n".join(lines) + "\n]")
    (target / "answers.json").write_text("{\n" + ",\n".join(ways) + "\n}\n", "utf-8")


if __name__ == "__main__":
    make(Path(sys.argv[1]))
