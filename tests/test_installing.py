"""Installed away from the checkout: nightref itself, and strangers' packages beside it."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MANUAL = (ROOT / "docs/plugins.md").read_text("utf-8")
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation"]


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", *arguments], check=True, timeout=300)


def nightref(site, *arguments, input="", alone=False):
    """With `alone`, the checkout cannot be imported: -S leaves out its editable install."""
    return subprocess.run(
        [sys.executable, *["-S"] * alone, "-m", "nightref", *arguments],
        input=input,
        capture_output=True,
        encoding="utf-8",
        cwd=site.parent,
        env=os.environ
        | {"PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])},
        timeout=120,
    )


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_plays_when_installed_from(source, tmp_path):
    site = tmp_path / "site"
    if source == "wheel":
        pip("wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT)
        pip("install", *OFFLINE, "--target", site, *tmp_path.glob("*.whl"))
    else:
        pip("install", *OFFLINE, "--target", site, f"git+{ROOT.as_uri()}")
    assert [p.name for p in site.iterdir() if not p.name.startswith("nightref")] == ["bin"]
    # Presets, shipped rulesets and the odds' worker process are found there too.
    (tmp_path / "files.txt").write_text(
        "gm: !campaign new A dead-of-night\ngm: !rules preset long-fuse\ngm: !campaign new B pbta"
    )
    games = sorted((ROOT / "tests/transcripts").glob("*.txt"))
    done = nightref(site, "test", "files.txt", *games, alone=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert nightref(site, "init", alone=True).returncode == 0


def from_the_manual(marker):
    return next(
        code for code in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL) if marker in code
    )


@pytest.fixture(scope="module")
def strangers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("strangers")
    for name, code, group, target in [
        ("vigil", from_the_manual('Ruleset("vigil"'), "rulesets", "rules"),
        ("omens", from_the_manual('Plugin("omens"'), "plugins", "plugin"),
        ("pipe", from_the_manual("class PipeAdapter"), "adapters", "PipeAdapter"),
        ("cracked", "raise RuntimeError('no wick')", "rulesets", "rules"),
    ]:
        (folder / name).mkdir()
        (folder / name / f"{name}.py").write_text(code)
        (folder / name / "pyproject.toml").write_text(
            '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
            f'[project]\nname = "{name}"\nversion = "1"\n'
            f'[project.entry-points."nightref.{group}"]\n{name} = "{name}:{target}"\n'
        )
    pip("install", *OFFLINE, "--target", folder / "site", *folder.iterdir())
    return folder / "site"


def test_a_ruleset_and_a_plugin_play_from_packages_of_their_own(strangers):
    (strangers.parent / "vigil.txt").write_text(
        """
        ida: !omen
        > The cards show
        gm: !campaign new Wake vigil
        @dice 1 2 3 4 5 5 5 6
        ida: !dare bonus=1
        > ida 8d6 [1, 2, 3, 4, 5, 5, 5, 6] = 31 prevails.
        @wait 30m
        @dice 1 1 1 1 1 1
        ida: !dare bonus -1 # the stairs
        > falters
        > the stairs
        @wait 59m
        >-
        @wait 1m
        > 6 still burn
        gm: !rules set burn 10m
        ida: !rules
        > How long a candle lasts after a dare.
        ida: !help dare
        > Any six prevails.
        ida: !dare
        @wait 10m
        > 5 still burn
        gm: !undo
        @dice 1 1 1 1 1 1
        ida: !dare
        ida: !omen
        > The cards show
        """
    )
    done = nightref(strangers, "test", "vigil.txt")
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_adapter_plays_from_a_package_of_its_own_beside_a_broken_plugin(strangers):
    (strangers.parent / "pipe.toml").write_text('data = "data"\n[pipe.shell]\nroom = "crypt"\n')
    said = "gm !campaign new Bad cracked\ngm !campaign new Wake vigil\nida !dare\n"
    done = nightref(strangers, "run", "--config", "pipe.toml", input=said)
    refusal, *_, dare = done.stdout.splitlines()
    assert "cracked failed to load" in refusal
    assert re.fullmatch(r"crypt: ida 7d6 .* (prevails|falters)\.", dare)
    assert "The plugin cracked" in done.stderr
    assert "no wick" in done.stderr
