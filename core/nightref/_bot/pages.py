"""Tables as pages, for the adapter that serves them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nightref._bot.bot import Bot


class BotPages:
    def __init__(self, bot: "Bot", network: int) -> None:
        self._bot = bot
        self._network = network
