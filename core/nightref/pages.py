"""The public API for an adapter that shows tables as pages."""

from typing import Protocol


class Pages(Protocol):
    """What `Host.pages` gives."""
