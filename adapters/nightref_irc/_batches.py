"""Lines that a server groups. History is dropped, and the lines of one post become one line."""

from dataclasses import dataclass, field

from nightref_irc._line import IrcLine
from nightref_irc._recent import Recent

MULTILINE = "draft/multiline"

_LIVE = {"netsplit", "netjoin", "labeled-response", MULTILINE}
_MOST_OPEN = 100
_MOST_PIECES = 1000


@dataclass(slots=True)
class _Batch:
    opening: IrcLine
    live: bool
    pieces: list[IrcLine] = field(default_factory=list)


class Batches:
    def __init__(self) -> None:
        self._open: Recent[str, _Batch] = Recent(_MOST_OPEN)

    def take_in(self, line: IrcLine) -> IrcLine | None:
        """The line to handle now, if any."""
        outer = self._open.get(line.tags["batch"]) if "batch" in line.tags else None
        if line.command == "BATCH":
            sign, name = line.params[0][0], line.params[0][1:]
            if sign == "-":
                return _post(self._open.pop(name, None))
            self._open[name] = _Batch(line, line.params[1] in _LIVE and (not outer or outer.live))
        elif outer is None or (outer.live and outer.opening.params[1] != MULTILINE):
            return line
        elif outer.live and len(outer.pieces) < _MOST_PIECES:
            outer.pieces.append(line)
        return None


def _post(batch: _Batch | None) -> IrcLine | None:
    if not (batch and batch.pieces):
        return None
    first, *rest = batch.pieces
    text = first.text + "".join(
        piece.text if f"{MULTILINE}-concat" in piece.tags else f"\n{piece.text}" for piece in rest
    )
    # The post's id, time, account and reply are on its opening.
    return first._replace(params=[first.params[0], text], tags=first.tags | batch.opening.tags)
