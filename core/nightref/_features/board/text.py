"""The board: what `!status` tells a room, with a line for each part."""

from nightref._base.direction import isolated
from nightref._base.errors import Frozen
from nightref._base.spans import Span, shortened
from nightref._campaign.campaign import Campaign
from nightref._features.characters.sheets import status_parts
from nightref._game.entries import Edition
from nightref._game.speech import BREAK, to_spans, trimmed
from nightref._game.view import View
from nightref._state.records import ROOM

MAX_BOARD = 3000


def board_of(campaign: Campaign | None, now: float) -> tuple[Span, ...]:
    if campaign is None:
        return (Span("No campaign is running here."),)
    try:
        parts = status_parts(View(campaign, Edition(), now).game)
    except Frozen as frozen:
        return (Span(str(frozen)),)
    lines = [[BREAK, part] for part in parts if part]
    spans = trimmed(to_spans(lines, campaign.parts.read(ROOM).prefix))
    # An edit must call on nobody.
    quiet = (Span(s.text) if s.style in ("break", "mention", "plain") else s for s in spans)
    return tuple(map(isolated, shortened(quiet, MAX_BOARD)))
