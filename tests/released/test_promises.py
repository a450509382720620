"""What the manual of each release showed still holds, but for the names in breaks.txt.

The lists of the releases, and their programs, are never changed.
"""

import hashlib
import os
import re
import subprocess
import sys
from fnmatch import filter as matching
from pathlib import Path

import pytest

from nightref._game.hooks import PUBLIC
from tests.support.public_api import broken_promises, describe
from tests.support.reference import SIGNATURES

HERE = Path(__file__).parent
RELEASES = {"325781b": "95c0813274a18ef2", "5f0faf6": "2f4a8657eda75d85"}
"""Each release's commit, and the start of its list's digest."""
LISTS = {commit: (HERE / f"api-{commit}.txt").read_text() for commit in RELEASES}
PROMISED = LISTS["5f0faf6"]
BREAKS = re.findall(r"^[^#\s]\S*", (HERE / "breaks.txt").read_text(), re.MULTILINE)


def test_the_released_api_is_kept_but_for_the_listed_breaks():
    today = describe(PUBLIC)
    faults = [fault for promised in LISTS.values() for fault in broken_promises(promised, today)]
    broken = {re.match(r"[\w.]+", fault)[0]: fault for fault in faults}
    excused = {name for pattern in BREAKS for name in matching(broken, pattern)}
    assert [fault for name, fault in broken.items() if name not in excused] == []
    assert [pattern for pattern in BREAKS if not matching(broken, pattern)] == []


@pytest.mark.parametrize("commit", RELEASES)
def test_the_list_of_it_is_as_it_was_released(commit):
    assert hashlib.sha256(LISTS[commit].encode()).hexdigest()[:16] == RELEASES[commit]


def test_todays_api_is_listed():
    """So that no name becomes public unseen. To update: python -m tests.support.reference"""
    assert describe(PUBLIC) == SIGNATURES.read_text()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("nightref.Document.data  settable\n", ""),
        ("nightref.Plugin.name  settable", "nightref.Plugin.name"),
        ("nightref.adapter.Adapter.config  settable\n", ""),
        ("nightref.Refusal  is:Exception", "nightref.Refusal  is:Other"),
        ("Fact(label, value,", "Fact(value, label,"),
        ("pages.Link(campaign, gm,", "pages.Link(gm, campaign,"),
        ("Account(id, name, login=None)", "Account(id, name, host=None, login=None)"),
        ("hook.enter(table, foe)\n", ""),
        ("hook.enter(table, foe)", "hook.enter(table, foe, how=None)"),
        ("Table.find(self, name)", "Table.find(self, word)"),
        ("Table.find(self, name)", "Table.find(self, *, name)"),
        ("Table.find(self, name)", "Table.find(self, name, /)"),
        ("Table.find(self, name)", "Table.find(self, name, kind)"),
        ("Table.find(self, name)", "Table.find(self, name)  awaited"),
        ("Table.find(self, name)", "Table.find"),
        ("Table.say(self, *parts)", "Table.say(self, parts)"),
        ("expression, *, secret=False)", "expression, *, secret=True)"),
        ("expression, *, secret=False)", "expression, *, secret)"),
        ("expression, *, secret=False)", "expression)"),
        ("Check.odds(self)", "Check.odds(self, exact=True)"),
        ("nightref.Check.secret", "nightref.Check.secret  abstract"),
        ("nightref.Check.secret", "nightref.Check.secret\nnightref.Check.undo(self)  abstract"),
    ],
)
def test_a_break_is_found(old, new):
    assert old in PROMISED
    assert len(list(broken_promises(PROMISED, PROMISED.replace(old, new)))) == 1


def nightref(folder, *arguments, input=""):
    """With the released programs ahead of today's on the path."""
    path = os.pathsep.join([str(HERE / "programs"), str(folder)])
    done = subprocess.run(
        [sys.executable, "-B", "-m", "nightref", *arguments],
        input=input,
        capture_output=True,
        encoding="utf-8",
        cwd=folder,
        env=os.environ | {"PYTHONPATH": path},
        timeout=120,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.thorough
def test_a_released_ruleset_plays_its_released_transcripts(tmp_path):
    # Today's Horrors words this help otherwise, so it shows which of the two is playing.
    (tmp_path / "old.txt").write_text("gm: !campaign new W horrors\ngm: !help ammo\n> Hand out")
    assert "3 passed" in nightref(tmp_path, "test", "old.txt", *HERE.glob("programs/*.txt"))


@pytest.mark.thorough
def test_a_released_adapter_carries_a_game(tmp_path):
    (info := tmp_path / "pipe-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: pipe\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[nightref.adapters]\npipe = pipe:PipeAdapter\n")
    (tmp_path / "nightref.toml").write_text('data = "data"\n[pipe.shell]\n')
    said = "gm !campaign new W horrors\nsam !char new Sam\ngm !call Sam vigor\nsam !check\n"
    assert re.match(
        r"table: Sam rolls Vigor", nightref(tmp_path, "run", input=said).splitlines()[-1]
    )
