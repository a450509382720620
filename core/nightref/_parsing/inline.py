"""Rolls in double brackets, in the middle of prose."""

import re

INLINE = re.compile(r"`[^`]*`|\[\[((?:[^\[\]]|\[[^\[\]]*\])+)\]\]")
"""Its group is what the brackets hold. In backticks they are only shown, and it is empty."""
DICE = re.compile(r"(?<![a-z])d[\d%f(]|\d[wк]\d", re.IGNORECASE)
