"""The campaigns in play, which stay parsed between commands."""

from nightref._campaign.campaign import Campaign

MAX_BYTES = 2_000_000
"""Of JSON: about five hundred tables of six. Parsed, that takes some 20 MB."""

_LEAST_BYTES = 2000
"""What a campaign counts as before its state has been read."""


class Cache:
    """Only the writer may use the cache, which drops the least recently used campaigns."""

    def __init__(self) -> None:
        self.campaigns: dict[int, Campaign] = {}
        self._counted: dict[int, int] = {}
        self._size = 0

    def keep(self, campaign: Campaign) -> None:
        """Keep a campaign, as the most recently used."""
        id, size = campaign.id, campaign.size + _LEAST_BYTES
        if id in self.campaigns:
            del self.campaigns[id]
            self._size -= self._counted[id]
        while self.campaigns and self._size + size > MAX_BYTES:
            self.drop(next(iter(self.campaigns)))
        self.campaigns[id], self._counted[id] = campaign, size
        self._size += size

    def drop(self, campaign: int) -> None:
        if self.campaigns.pop(campaign, None):
            self._size -= self._counted.pop(campaign)

    def clear(self) -> None:
        self.campaigns.clear()
        self._counted.clear()
        self._size = 0
