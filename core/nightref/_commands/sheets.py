"""Showing characters and the table."""

from nightref._commands.checks import still_to_roll
from nightref._commands.registry import core
from nightref._engine.turn import Turn
from nightref._errors import Refusal
from nightref._rules.sheets import facts_of, meters_of, phrase, whole_sheet
from nightref._rules.speech import Bold, Code
from nightref._typed.signature import Text
from nightref._typed.words import listed


@core.command
def sheet(t: Turn, name: Text = "") -> None:
    """Show your sheet or another's. A secret one is whispered to a GM. Example: !sheet Ida"""
    character = t.find(name) if name.lower() not in ("", "me") else t.character
    if not character.secret:
        t.reply(Bold(character.name), "(", character.player, "):", whole_sheet(t, character))
    elif t.is_gm:
        t.confide(Bold(character.name), f"({character.kind}):", whole_sheet(t, character))
    elif revealed := [phrase(fact) for fact in facts_of(t, character) if fact.revealed]:
        t.reply(Bold(character.name), ", as far as you know:", "; ".join(revealed) + ".")
    else:
        raise Refusal("That sheet is the GM's secret.")


@core.command
def status(t: Turn) -> None:
    """Show the scene, the tracks, and what the table is waiting for."""
    t.reply(Bold(t._campaign.name), ",")
    t.reply(
        f"scene {t.scene.number}: {t.scene.title.rstrip('.')}." if t.scene else "no open scene."
    )
    if t.desk.paused:
        t.reply(Bold("Paused."))
    if meters := meters_of(t, None):
        t.reply(Bold(", ".join(meters)), ".")
    party = [
        " ".join(filter(None, [c.name, ", ".join(meters_of(t, c)), "(out)" if c.out else ""]))
        for c in t.party
    ]
    if party:
        t.reply("; ".join(party) + ".")
    else:
        t.reply("No characters yet:", Code(f"!char new {t._campaign.rules._example}"))
    if t.present:
        t.reply(f"Here: {listed(foe.name for foe in t.present)}.")
    t.reply(still_to_roll(t))
    if t._game.requests:
        t.reply(f"Waiting for the GM's approval: {len(t._game.requests)}.")
