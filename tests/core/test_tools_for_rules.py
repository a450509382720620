"""Items, conditions and `!void`, as a ruleset that is not one of ours meets them."""

from datetime import timedelta
from fractions import Fraction

from nightref import (
    Change,
    Check,
    Clocks,
    Conditions,
    Fact,
    Items,
    Model,
    Plugin,
    Ruleset,
    Table,
    Track,
)
from nightref.testing import play

GRIT = Track("Grit", start=5)


class State(Model):
    doom: int = 0
    losses: dict[int, Change] = {}


class Sheet(Model):
    scars: list[str] = []
    about: str = ""


rules = Ruleset("mire", State, sheet=Sheet, tracks=[GRIT])


class Wade(Check):
    title = "Wade"

    def __init__(self, t):
        self.t = t

    def odds(self):
        return lambda: Fraction(0)

    def roll(self, *, called):
        t, who = self.t, self.t.character
        t.state.losses[who.id] = t.change(GRIT, -t.roll("1d4").total, who)
        t.state.doom += 1
        who.sheet.scars.append("bite")
        Clocks(t).tick("Tide")
        items, conditions = Items(t, who), Conditions(t, who)
        items.remove("BOOT")
        items.add("leech")
        items.add("vow", (items.get("vow") or 0) + 1)
        conditions.add("muddy", lasts=timedelta(minutes=5))
        conditions.remove("dry")
        t.after(timedelta(hours=1), sink, str(who.id))


@rules.check()
def check(t: Table) -> Check:
    return Wade(t)


@rules.command
def reroll(t: Table):
    t.take_back(t.state.losses[t.character.id])
    t.state.losses[t.character.id] = t.change(GRIT, -t.roll("1d4").total, t.character)


@rules.command
def doom(t: Table):
    t.reply(f"Doom {t.state.doom}.", dict(Conditions(t, t.character)), len(Items(t, t.character)))


@rules.timer
def sink(t: Table):
    t.say("Someone sinks.")


@rules.hook
def edit_sheet(t: Table, character, values, new):
    character.sheet.about = values.get("about", "")


@rules.hook
def describe_sheet(t: Table, character):
    return [Fact("Scars", len(character.sheet.scars)), Fact("Story", character.sheet.about)]


OPENING = """
    gm: !campaign new A mire
    ida: !char new Ida about=lost
    bram: !char new Bram
    gm: !clock new Tide 4
    gm: !item add Ida boot
    gm: !item add Ida vow=2
    gm: !condition add Ida dry 3
    @dice 3
    ida: !check
    > Ida no longer has boot. Ida now has leech. Ida now has vow (3).
"""


def test_a_void_takes_back_all_of_a_check_and_its_reroll():
    script = """
        @dice 1
        ida: !reroll
        gm: !void Ida
        > Grit 4→5
        > Tide 1→0
        >!gm: could not
        ida: !sheet
        > Scars 0. Story: lost. Items: vow (2); boot. Conditions: dry 3.
        ida: !doom
        > Doom 0. {'dry': 3} 2
        @wait 2h
        >-
    """
    assert play(OPENING + script, [rules])


def test_a_void_names_what_has_changed_since():
    script = """
        @dice 2
        bram: !check
        ida: !item drop leech
        gm: !void Ida
        > Grit 2→5
        > Tide 2→1
        > Ida no longer has leech, so I could not take it back
        >gm: I could not take back what that check did to: doom.
        >! doom
        bram: !sheet
        > 3 Grit. Scars 1.
        @wait 5m
        > Bram's condition ends: muddy
        >! Ida
    """
    assert play(OPENING + script, [rules])


def test_a_plugin_sees_and_changes_the_items_on_a_dead_of_night_sheet():
    plugin = Plugin("pockets")

    @plugin.command
    def pockets(t: Table):
        items = Items(t, t.character, announce=False)
        items.add("lint")
        items.add("lint", another=True)
        t.say("Found", ", ".join(items))

    script = """
        gm: !campaign new A dead-of-night
        ida: !char new Ida
        gm: !item add Ida a torch
        ida: !pockets
        > Found a torch, lint
        >! now has
        ida: !item
        > a torch; lint; lint
        ida: !item drop lint
        > no longer has lint
    """
    assert play(script, [plugin])
