"""The earlier message that a command replies to."""

from typing import NamedTuple


class Subject(NamedTuple):
    ref: str
    offers: tuple[str, ...]
    """The ids of the message's offers, each as `CAMPAIGN/KIND/REST`."""
    campaign: int
    """The campaign that the command is for, or 0."""
    ran: bool | None
    """Whether the message's command took effect. None for the bot's own, or an unknown one."""

    def offered(self, kind: str) -> list[str] | None:
        """The rest of each id of that kind, in this campaign. None if it had no such offer."""
        if not any(id.partition("/")[2].startswith(f"{kind}/") for id in self.offers):
            return None
        start = f"{self.campaign}/{kind}/"
        return [id.removeprefix(start) for id in self.offers if id.startswith(start)]
