"""A stranger's plugins on the page. They are installed, and use only the public API."""

import logging

import pytest

from tests.adapters.web.rig import LODGE
from tests.support.examples import from_the_manual

CARELESS = """
from nightref import Plugin
from nightref.pages import Action, Card, Form, Listing

plugin = Plugin("careless")


@plugin.hook
def lists(t):
    return {"Weather": "Thick fog", "Bells": [1, 2]}


@plugin.hook
def cards(t, viewer):
    ida = t.find("Ida").player
    rows = ["A crow", Card("The butler did it"), Card("<i>Yours</i>", who=ida)]
    yield Listing("Omens", rows, who="everyone", style="rows", actions=[Action("Smite", "smite")])
    yield Listing("Motto", "Never again", who="everyone")
    yield Form("Plots", [Action("Scheme", "scheme")], who="everyone")


@plugin.hook
def cards(t, viewer):
    if t.scene.title == "Ruin":
        return [Card("Half made", who="everyone"), "no card"]
"""


@pytest.fixture
def install(launch, tmp_path, monkeypatch):
    async def install(name, source):
        (info := tmp_path / "site" / f"{name}-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[nightref.plugins]\n{name} = {name}:plugin\n")
        (info.parent / f"{name}.py").write_text(source)
        monkeypatch.syspath_prepend(info.parent)
        table = await launch()
        await table.say(*LODGE)
        return table

    return install


async def test_the_manuals_plugin_has_a_meter_a_form_and_a_track(install, look, press):
    table = await install("shrine", from_the_manual('Plugin("shrine"'))
    (players, gms), ida = await table.links(), await table.own_link("ida")
    page = await look(ida)
    named = {a.get("aria-label"): a for _, a in page.tags}
    coins, wish = named["Pray: coins"], named["Pray: wish"]
    assert coins["type"] == "number"
    assert ("button", {"class": "quiet", "name": "aloud", "value": "pray"}) in page.tags
    await press(ida, aloud="pray", **{coins["name"]: "2", wish["name"]: "a dry road"})
    assert (await table.announced())[-1] == "Ida prays for a dry road. Favour 1→3 (a prayer)."

    page = await look(players)
    assert ("Prayers 1/7" in page.text, "Favour 3/5" in page.text) == (True, True)
    labels = " ".join(attributes.get("aria-label", "") for _, attributes in page.tags)
    assert "Ida's Favour began at 1, ranged from 1 to 3, and stands at 3." in labels
    assert ("The shrine" in page.text, "Asleep" in page.text) == (False, False)
    page = await look(gms)
    assert "The god Asleep." in page.text
    assert "favour Ida +1" in [attributes.get("value") for _, attributes in page.tags]


async def test_what_does_not_say_who_may_see_it_is_for_the_gms(install, look):
    table = await install("careless", CARELESS)
    (players, gms), ida = await table.links(), await table.own_link("ida")
    words = "A crow", "The butler did it", "<i>Yours</i>", "Smite", "Plots"
    seen = {link: (await look(link)).text for link in (players, ida, gms)}
    assert {link: [each for each in words if each in text] for link, text in seen.items()} == {
        players: ["A crow"],
        ida: ["A crow", "<i>Yours</i>"],
        gms: ["A crow", "The butler did it", "Smite", "Plots"],
    }


async def test_a_text_in_place_of_a_list_is_one_item(install):
    table = await install("careless", CARELESS)
    page = await table.read((await table.links())[0])
    lists = {card.title: card.items for card in page.cards if card.place == "notes"}
    assert lists["Weather"] == ("Thick fog",)
    assert (lists["Bells"], lists["Motto"]) == (("1", "2"), ("Never again",))
    assert "Weather: Thick fog." in (await table.say("ida: !recap"))["table"]


async def test_a_bug_in_a_plugins_cards_leaves_the_rest_of_the_page(install, look, caplog):
    table = await install("careless", CARELESS)
    await table.say("gm: !scene start Ruin")
    text = (await look((await table.links())[0])).text
    assert ("Escape 7" in text, "A crow" in text, "Half made" in text) == (True, True, False)
    (error,) = [record for record in caplog.records if record.levelno == logging.ERROR]
    assert error.getMessage() == "The cards of careless are left out"
    assert "'no card' is no kind of card" in str(error.exc_info[1])
    caplog.clear()
