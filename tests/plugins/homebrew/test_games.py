"""The games that ship, and the files that show what the format can do."""

import re
from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

from nightref import Document, percent
from nightref.testing import play
from nightref_homebrew import homebrew
from tests.plugins.homebrew.rig import HERE, ROOT, SHIPPED, play_examples, table_with

FILES = [
    *sorted(homebrew.shipped.glob("*.toml")),
    *sorted(HERE.glob("*.toml")),
    *sorted((ROOT / "config/rulesets").glob("*.toml")),
]
D6, D20, D100, FATE = range(1, 7), range(1, 21), range(1, 101), (-1, 0, 1)
UNDER = ["fumble", "extreme", "hard", "regular"]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_files_own_examples_hold(path):
    play_examples(Document.read(path))


def test_the_tutorials_blocks_add_up_to_a_game_at_every_step():
    page = (ROOT / "docs/homebrew.md").read_text("utf-8")
    blocks = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
    for step in range(1, len(blocks) + 1):
        document = Document("\n".join(blocks[:step]), "lantern.toml")
        play(
            "gm: !campaign new A lantern\nida: !char new Ida nerve=2\nida: !check nerve", [document]
        )
    play_examples(document)


def test_a_whole_game_is_short():
    assert len((HERE / "heist-cats.toml").read_text("utf-8").splitlines()) < 40
    assert len((HERE / "dead-of-night-chain.toml").read_text("utf-8").splitlines()) < 80


@pytest.mark.parametrize("ruleset", SHIPPED)
def test_each_game_is_played_as_the_others_are(ruleset):
    heard = play(f"""
        gm: !campaign new Test {ruleset}
        ann: !char new Ann cool=1
        > Cool 1
        ann: !check cool
        > Ann rolls Cool:
        ann: !check unheard mod=+1
        ann: !check COO vs 15
        > vs 15,
        gm: !call Ann cool mod=-1
        ann: !check cool mod=+2
        >? has called for
        ann: !check
        > Cool, -1
        gm: !as Ann check cool
        gm: !undo
        > Undone
        ann: !roll 1d1+cool
        > = 2
        ann: !sheet
        > Cool 1
        ann: !status
        > Ann
        ann: !rules
        ann: !help check
        > Example: !check
        bram: !char new
    """)
    example = heard[-1].text.partition("!char new ")[2]
    check = heard[-2].text.partition("Example: ")[2]
    play(f"gm: !campaign new Test {ruleset}\nida: !char new {example}\nida: {check}")


@pytest.mark.parametrize(
    ("ruleset", "check", "dice", "success", "bands"),
    [
        ("pbta", "cool", [D6] * 2, Fraction(30, 36), ["miss", "weak hit", "strong hit"]),
        ("pbta", "hot mod=-1", [D6] * 2, Fraction(15, 36), ["miss", "weak hit", "strong hit"]),
        ("blades", "cool push", [D6] * 3, Fraction(7, 8), ["critical", "full", "partial", "bad"]),
        ("blades", "hot", [D6] * 2, Fraction(1, 4), ["critical", "full", "partial", "bad"]),
        ("fate", "cool vs 3", [FATE] * 4, Fraction(31, 81), ["with style", "tie"]),
        ("d20", "cool vs 15 adv", [D20] * 2, Fraction(16, 25), []),
        ("d20", "cool vs Bram", [D20] * 2, Fraction(247, 400), []),
        ("d20", "attack cool vs 30", [D20], Fraction(1, 20), ["critical", "fumble"]),
        ("percentile", "cool mod=45", [D100], Fraction(47, 100), UNDER),
        ("year-zero", "cool mod=+1", [D6] * 3, Fraction(91, 216), []),
        ("year-zero", "cool mod=+1 vs 2", [D6] * 3, Fraction(16, 216), []),
    ],
)  # fmt: skip
def test_the_odds_are_a_count_of_every_real_check(ruleset, check, dice, success, bands):
    tables = table_with(ruleset, "ann: !char new Ann cool=2", "bram: !char new Bram")
    told = re.findall(r"[\d.]+%", tables.say("ann", f"!odds check {check}").text)
    seen, outcomes = Counter(), list(product(*dice))
    for faces in outcomes:
        text = tables.say("ann", f"!check {check}", dice=faces).text
        named = [band for band in bands if band in text]
        assert len(named) <= 1
        seen.update(named)
        seen["success"] += not re.search("fails|miss|bad outcome", text)
        if "push" in check:
            tables.say("gm", "!undo")
    assert Fraction(seen["success"], len(outcomes)) == success
    assert told == [percent(Fraction(seen[name], len(outcomes))) for name in ["success", *bands]]


def test_with_no_dice_two_sixes_are_not_critical():
    tables = table_with("blades", "ann: !char new Ann cool=2")
    assert "critical" in tables.say("ann", "!check cool", dice=[6, 6]).text
    assert "= 6, full success" in tables.say("ann", "!check cool mod=-2", dice=[6, 6]).text
    assert "= 2, bad outcome" in tables.say("ann", "!check cool mod=-5", dice=[6, 2]).text


@pytest.mark.parametrize(
    ("sp", "check"),
    [(5, "escape"), (5, "escape risk"), (0, "escape risk vs 6"), (1, "assault vs Bram risk")],
)
def test_the_chain_as_data_matches_dead_of_night_on_every_throw(sp, check):
    chain = Document.read(HERE / "dead-of-night-chain.toml")
    cast = ("ida: !char new Ida escape=7 assault=6", "gm: !sp Ida 9", f"gm: !sp Ida {sp}")
    cast += ("bram: !char new Bram protect=4", "gm: !tension +1", "gm: !tension 2")
    real = table_with("dead-of-night", *cast)
    data = table_with("dead-of-night-chain", *cast, plugins=[chain])
    facts = re.compile(r"\d+ vs \d+|succeeds|fails|(?:Bram )?\w+ \d+→\d+|threshold \d+|\w+ is out")
    for faces in product(range(1, 11), repeat=2):
        told = []
        for tables in (real, data):
            text = tables.say("ida", f"!check {check}", dice=faces).text
            told.append(sorted(facts.findall(text)))
            tables.say("gm", "!undo")
        assert len(told[0]) >= 2
        assert told[0] == told[1], faces
