"""The failures that are told to a person rather than logged as bugs."""


class Refusal(Exception):
    """A command cannot be obeyed. The text tells the player why, and the game stays as it was."""


class SetupError(Exception):
    """The bot cannot run as it is set up. The text tells the operator how to mend it."""
