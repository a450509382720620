"""Giving weight to where each track ends up, when one command has moved it several times."""

from nightref._base.sentences import Sentence
from nightref._base.spans import Span, plain_text
from nightref._game.events import Audience, Event, Said, Step

_Run = list[tuple[Said, Step]]


def runs_of_steps(events: list[Event]) -> list[_Run]:
    """The steps of each track that moved more than once.

    Each audience's steps are apart, so that a secret step changes nothing that the table sees.
    """
    runs: dict[tuple[Audience, str, int], _Run] = {}
    for event in events:
        if type(event) is Said and (step := event.step):
            runs.setdefault((event.audience, step.track, step.owner), []).append((event, step))
    return [run for run in runs.values() if len(run) > 1] if runs else []


def dim_all_but_last(run: _Run) -> None:
    for said, _ in run[:-1]:
        said.spans = [Span(plain_text(said.spans), "dim")]


def keep_net_change(run: _Run) -> None:
    """Say the net change in the place of the last step."""
    (_, first), (last_said, last) = run[0], run[-1]
    whose = last_said.spans[:2] if last.named else []
    if not last.exact:
        by = sum(step.new - step.old for _, step in run)
        net = Span(movement(by, last.track))
    elif first.old == last.new:
        net = Span(str(Sentence("{track} stays at {value}", track=last.track, value=last.new)))
    else:
        net = Span(f"{last.track} {first.old}→{last.new}", "bold")
    for said, _ in run:
        said.spans = []
    last_said.spans = [*whose, net, Span(".")]


def movement(by: int, track: str) -> str:
    """All that the table hears of a secret sheet's track."""
    if by > 0:
        return str(Sentence("gains {count} {track}", count=by, track=track))
    if by < 0:
        return str(Sentence("loses {count} {track}", count=-by, track=track))
    return str(Sentence("ends with as much {track} as before", track=track))
