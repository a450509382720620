"""Real dice, from the system's secure generator."""

import os

_WORD_VALUES = 2**64
_words: list[int] = []
"""Fetched in batches, as a system call costs more than the rest of a roll. `pop` is atomic."""

if hasattr(os, "register_at_fork"):
    # A child must not roll the faces that its parent will.
    os.register_at_fork(after_in_child=_words.clear)


def secure_die(lowest: int, highest: int) -> int:
    """A face from `lowest` to `highest`, each as likely as any other."""
    sides = highest - lowest + 1
    while True:
        try:
            word = _words.pop()
        except IndexError:
            _words.extend(memoryview(os.urandom(2048)).cast("Q"))
            continue
        face = word % sides
        # The last, incomplete run of faces would favour the low ones.
        if word - face + sides <= _WORD_VALUES:
            return lowest + face
