"""A name from a form's field arrives as it was typed."""

import pytest
from multidict import MultiDict

from nightref_web._forms import command_of
from tests.support.tables import Tables


@pytest.mark.parametrize("name", ["The letter", 'The "Ark" note', 'The "Crypt"', "The „Ark“"])
def test_a_handout_keeps_its_name(name):
    form = MultiDict(form="handout", private="handout new", name=name, words="Come alone.")
    tables = Tables()
    tables.say("gm", "!campaign new Lodge horrors")
    tables.say("gm", command_of(form, None, ()).text, room=None)
    assert f"{name}\nCome alone." in tables.say("gm", f"!handout show {name}").to("#lodge")
