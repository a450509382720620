"""The people whom a message names by a link, which is surer than the name that it shows."""

import re
from collections.abc import Iterable, Sequence

from nightref._base.errors import Refusal
from nightref._base.spans import Span
from nightref._parsing.names import is_whole, name_length
from nightref._parsing.words import clean, fold, shorten

_WORD = re.compile(r"\w+")


class Mentions:
    def __init__(self, spans: Iterable[Span] = ()) -> None:
        self._accounts: dict[str, set[str]] = {}
        """The mentioned accounts, by the name that the message shows."""
        typed: set[str] = set()
        for span in spans:
            _, line_break, line = span.text.rpartition("\n")
            words = _WORD.findall(fold(line))
            if span.account is None:
                typed = set() if line_break else typed
                typed.update(words)
            # A name that is typed out first may be a character's, whoever its line mentions later.
            elif (name := clean(span.text)) in self._accounts or not typed.issuperset(words):
                self._accounts.setdefault(name, set()).add(span.account)

    def length(self, words: Sequence[str]) -> int:
        """How many of the first words are a mention, which no longer name takes in. 0 if none."""
        if not self._accounts:
            return 0
        name = " ".join(words[: (length := name_length(words, self._accounts))])
        return length if any(is_whole(name, shown) for shown in self._accounts) else 0

    def resolve(self, name: str) -> str:
        """The id of the account that was mentioned by this name, or else the name."""
        found = {id for shown, ids in self._accounts.items() if is_whole(name, shown) for id in ids}
        if len(found) > 1:
            raise Refusal(
                'You mention several people called "{name}". Take one at a time.',
                name=shorten(name),
            )
        return found.pop() if found else name
