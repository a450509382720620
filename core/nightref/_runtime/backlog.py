"""Changes to the letters that wait in the store. Each is made inside a transaction."""

from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field, replace

from nightref._base.sentences import Sentence, plural
from nightref._base.spans import Span
from nightref._engine.addressing import Place, letter_to
from nightref._engine.runner import Runner
from nightref._game.speech import with_prefix
from nightref._state.records import DEFAULT_PREFIX
from nightref._store.mail import Address, Letter, OutboxRow

KEEP_DAYS = 7
KEEP_SECONDS = KEEP_DAYS * 86_400
MAX_STUCK = 100
"""The letters that are kept for a place that cannot be reached."""
MAX_STUCK_FILES = 3

_FAVOURED_WHISPERS = MAX_STUCK // 2
_ROWS_A_STEP = 3 * MAX_STUCK


@dataclass(slots=True)
class QueueChange:
    """What a job did to one queue."""

    removed: int = 0
    """How many fewer rows the queue has."""
    unreadable: list[int] = field(default_factory=list)
    """The ids of the removed rows that were set aside."""
    oldest: float | None = None
    unfinished: bool = False


def trim(
    run: Runner, address: Address, busy: Container[int], *, stuck: bool, rejected: int | None
) -> QueueChange:
    """Drop what is too old, the `rejected` letter and, if `stuck`, what is over the bound.

    One notice in the queue counts them all. A long queue takes several calls, so that commands
    are not held up. The `busy` letters are with the network, and are left alone.
    """
    mail = run.services.store.mail
    page = mail.rows(address, _ROWS_A_STEP)
    rows = [row for row in page if row.id not in busy]
    unreadable = [row.id for row in rows if not (row.letter or row.large)]
    notices = [row.letter for row in rows if row.letter and row.letter.dropped]
    letters = [row for row in rows if row.large or (row.letter and not row.letter.dropped)]
    kept = [row for row in letters if run.now - row.time <= KEEP_SECONDS and row.id != rejected]
    if stuck:
        kept = _most_worth(kept)
    kept_ids = {row.id for row in kept}
    dropped = [row for row in letters if row.id not in kept_ids]
    gone: list[int] = []
    if dropped:
        # The notice takes over the first of these rows, and so stands where the gap begins.
        ids = sorted([row.id for row in dropped] + [notice.id or 0 for notice in notices])
        count = sum(map(_answers_in, dropped)) + sum(notice.dropped for notice in notices)
        mail.rewrite(replace(_notice(run, address, count), id=ids[0], dropped=count))
        gone = ids[1:]
    elif not kept:
        gone = [notice.id or 0 for notice in notices if run.now - notice.time > KEEP_SECONDS]
    mail.remove_rows(gone)
    mail.set_aside(unreadable)
    removed = len(gone) + len(unreadable)
    unfinished = removed > 0 and len(page) == _ROWS_A_STEP
    if stuck and not unfinished:
        for row in kept:
            if row.letter:
                _tell_sender(run, row.letter)
    oldest = min((row.time for row in kept or rows), default=None)
    return QueueChange(removed, unreadable, oldest, unfinished)


def set_aside(run: Runner, ids: list[int]) -> QueueChange:
    run.services.store.mail.set_aside(ids)
    return QueueChange(len(ids), ids)


def move(
    run: Runner, old: Address, new: Place | None, before: int, busy: Container[int]
) -> QueueChange:
    """Readdress the letters whose ids are below `before`, or with None drop them."""
    mail, change, last = run.services.store.mail, QueueChange(), 0
    while rows := [row for row in mail.rows(old, _ROWS_A_STEP, after=last) if row.id < before]:
        last = rows[-1].id
        for row in rows:
            if row.id in busy:
                continue
            change.removed += 1
            if new is None:
                mail.remove_rows([row.id])
            elif letter := row.letter or mail.letter(row.id):
                parcel = replace(letter.parcel, room=new.room, account=new.account)
                parcel = replace(parcel, thread=None, reply_to=None)
                mail.rewrite(replace(letter, network=new.network, parcel=parcel))
            else:
                change.unreadable.append(row.id)
    mail.set_aside(change.unreadable)
    return change


def _most_worth(rows: list[OutboxRow]) -> list[OutboxRow]:
    """The rows to keep. Repeats and listings give way first, and whispers and cards last."""
    seen: set[tuple[Span, ...]] = set()
    newer: Counter[object] = Counter()
    ranked = []
    for row in reversed(rows):
        if row.letter is None:
            newer["large"] += 1
            if newer["large"] <= MAX_STUCK_FILES:
                ranked.append(((False, True, 1, -row.id), row))
            continue
        parcel, whisper = row.letter.parcel, bool(row.letter.recipient)
        repeat = not whisper and parcel.spans in seen
        seen.add(parcel.spans)
        newer[parcel.cause, whisper] += not repeat
        place = newer[parcel.cause, whisper]
        # Only so many are favoured, or one player's whispers could push out the game's answers.
        favoured = (whisper and place <= _FAVOURED_WHISPERS) or parcel.urgency == "card"
        spare = repeat or parcel.urgency == "listing"
        ranked.append(((spare, not favoured, place, -row.id), row))
    return [row for _, row in sorted(ranked)[:MAX_STUCK]]


def _answers_in(row: OutboxRow) -> int:
    spans = row.letter.parcel.spans if row.letter else ()
    return 1 + sum(span.style == "seam" for span in spans)


def _notice(run: Runner, address: Address, count: int) -> Letter:
    network, room, _ = address
    known = run.services.store.rooms.find(network, room) if room else None
    text = plural(
        "I dropped 1 message that I could not deliver here. !log has the changes.",
        "I dropped {count:,} messages that I could not deliver here. !log has the changes.",
        count,
    )
    spans = [Span(with_prefix(str(text), known.prefix if known else DEFAULT_PREFIX))]
    return letter_to(Place(*address), spans, run.now)


def _tell_sender(run: Runner, letter: Letter) -> None:
    if letter.sender is None:
        return
    network, account = letter.sender
    news = Sentence(
        "{who} cannot be reached now. The whisper waits for {days} days.",
        who=letter.recipient,
        days=KEEP_DAYS,
    )
    run.services.store.mail.rewrite(replace(letter, sender=None))
    run.queue(letter_to(Place(network, None, account), [Span(str(news))], run.now))
