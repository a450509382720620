"""Which of one room's or person's letters go out of turn, and which are cut short."""

from dataclasses import dataclass

from nightref._engine.urgency import cut_short, is_recital
from nightref._store.mail import Letter


@dataclass(slots=True, eq=False)
class Turns:
    """Cards go first, and answers pass listings. All else keeps the order of its ids."""

    first: tuple[int, ...] = ()
    """The cards that have not arrived, each behind any `!resume` that it undoes."""
    resume: int = 0
    last_answer: int = 0
    """A listing before this letter is keeping an answer waiting."""
    passing: bool = False
    """Listings stay in the store until no answer is left."""
    passed: int = 0
    """Every letter up to this id is a listing."""
    cut_before: int = 0
    """Recitals before this letter were asked for before an X-card."""
    notice: int = 0
    """The listing that tells of the cut, for all of them."""

    def note(self, letter: Letter) -> None:
        """Take in a stored letter, which may have been noted before."""
        id, urgency = letter.id or 0, letter.parcel.urgency
        if urgency == "answer":
            self.last_answer = max(id, self.last_answer)
            if letter.resumes:
                self.resume = max(id, self.resume)
        elif urgency == "card" and id not in self.first:
            stale = [self.resume] if 0 < self.resume < id else []
            self.first = tuple(sorted({*self.first, *stale, id}))
            if letter.parcel.room and id > self.cut_before:
                self.cut_before, self.notice = id, 0

    def pass_over(self, id: int) -> bool:
        """Pass the listing that is next in line, if an answer waits behind it."""
        if waits := id < self.last_answer:
            self.passing, self.passed = True, max(id, self.passed)
        return waits

    def stop_passing(self) -> bool:
        """No answer is left. Say whether there may be listings to go back for."""
        was, self.passing, self.last_answer = self.passing, False, 0
        return was

    def settle(self, id: int) -> None:
        if id in self.first:
            self.first = tuple(other for other in self.first if other != id)

    def left_of(self, letter: Letter) -> Letter | None:
        """What is still to be said of a letter."""
        if not (letter.id and letter.id < self.cut_before and is_recital(letter)):
            return letter
        if letter.parcel.urgency == "listing":
            self.notice = self.notice or letter.id
            if self.notice != letter.id:
                return None
        return cut_short(letter)
