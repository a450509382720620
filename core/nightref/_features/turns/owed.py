"""What each of someone's tables is waiting for them to do."""

from collections.abc import Iterator

from nightref._base.cards import Card, Listing
from nightref._base.sentences import plural
from nightref._campaign.campaign import Campaign
from nightref._campaign.players import Player
from nightref._features.requests import REQUESTS
from nightref._features.turns.asks import ANSWERS, asked
from nightref._features.turns.order import whose_turn
from nightref._features.turns.waits import Wait, waits
from nightref._game import hooks
from nightref._game.feature import Feature
from nightref._game.game import Game
from nightref._game.speech import Bold, joined
from nightref._game.viewer import Viewer
from nightref._parsing.words import listed
from nightref._state.arrangements import ARRANGEMENTS
from nightref._state.records import character_part

MAX_LISTED = 20

feature = Feature("owed", topic="story")


@feature.command(taught={"story": 30})
def owed(g: Game) -> None:
    """Get a private list of the campaigns that are waiting for you, and for what."""
    person, lines = g.origin.person.id, []
    for id in g.store.campaigns.seating(person):
        g.voice.budget.check()
        campaign = g.services.campaign(id, to_read=True)
        player = campaign and campaign.roster.of_person(person)
        if campaign and player and (debts := _owed_by(campaign, player)):
            paused = "(paused)" if campaign.parts.read(ARRANGEMENTS).paused else None
            rooms = f"(in {listed(g.services.rooms_of(id))})"
            lines.append([Bold(campaign.name), paused, "waits for", joined(debts, ";"), rooms])
    if len(lines) > MAX_LISTED:
        lines[MAX_LISTED:] = [[f"And {len(lines) - MAX_LISTED} more."]]
    g.voice.confide(joined(lines, "\n") or "No campaign is waiting for you.")


@feature.on(hooks.cards)
def cards(g: Game, viewer: Viewer) -> Iterator[Card]:
    """Those who are away are counted, and never named."""
    found = [(wait.kind, g.cast[wait.character]) for wait in waits(g.state) if viewer.running]
    if away := {character for _, character in found if g.is_away(character.player)}:
        count = plural("{count} who is away", "{count} who are away", len(away))
        follows_names = any(kind != "turn" and each not in away for kind, each in found)
        title, rows = "" if follows_names else "Still awaited", [Card(str(count), who="everyone")]
        yield Listing(title, rows, who="everyone", style="rows", place="waiting")


def _owed_by(campaign: Campaign, player: Player) -> list[str]:
    state, debts = campaign.parts, []
    for wait in waits(state):
        record = state.read(character_part(wait.character))
        if record.player is not None and campaign.roster[record.player] == player:
            debts.append(_describe(wait, record.name))
    if player.is_gm:
        if count := len(state.read(REQUESTS).waiting):
            debts.append(f"your answer to {count} {'request' if count == 1 else 'requests'}")
        if (turn := whose_turn(state)) and (record := state.read(character_part(turn))).secret:
            debts.append(f"{record.name}'s turn")
        if state.read(ANSWERS).gms_move and not asked(state):
            debts.append("your post, now that everyone has answered")
    return debts


def _describe(wait: Wait, name: str) -> str:
    if wait.kind == "call":
        return f"{name}'s roll: {wait.about}"
    if wait.kind == "turn":
        return f"{name}'s turn"
    return f'{name}\'s post: "{wait.about}"' if wait.about else f"{name}'s post"
