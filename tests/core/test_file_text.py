"""From a file's bytes to its text."""

import subprocess
import sys

import pytest

from nightref._base.errors import SetupError
from nightref._files.text import decode
from nightref._runtime.config import load_config


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("1 Тёмный лес\n2 Старая мельница", "cp1251"),
        ("1 Temný les\n2 Vlčí doupě", "cp1250"),
        ("1 Σκοτεινό δάσος\n2 Λύκος", "cp1253"),
        ("1–4 A knight’s sword\n5–6 The café’s door", "cp1252"),
        ("1 暗い森\n2 狼", "cp932"),
        ("1 Fog\n2 Zoë", "utf-16-be"),
        ("1 Fog\n2 Zoë", "utf-8-sig"),
        pytest.param("Fog\n" * 60_000 + "Zoë", "utf-8", id="late"),
    ],
)
def test_a_users_file_gives_its_words(text, encoding):
    assert decode(text.replace("\n", "\r\n").encode(encoding), "a.txt") == text


def test_what_is_no_text_is_refused():
    with pytest.raises(SetupError, match="not a text file"):
        decode(bytes(range(256)), "a.txt")


def test_the_configuration_is_never_guessed_at(tmp_path):
    (path := tmp_path / "a.toml").write_bytes('\ndata = "Données"'.encode("cp1252"))
    with pytest.raises(SetupError, match=r"line 2: .* Save it as UTF-8"):
        load_config(path, None, networks=False)
    path.write_bytes('\r\ndata = "Données"'.encode("utf-8-sig"))
    assert load_config(path, None, networks=False).data.name == "Données"


@pytest.mark.thorough
def test_a_bot_that_is_brought_no_file_loads_no_detector(tmp_path):
    (tmp_path / "nightref.toml").write_text('data = "d"')
    script = """
import sys
from nightref._runtime.config import load_config
from nightref.testing import play
load_config(None, None, networks=False)
play('''gm: !campaign new Lodge d20
gm: !rules preset play-by-post
gm: !scenario list
gm: !table new sky Fog | Sleet
gm: !scenario save''')
sys.exit("chardet" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
