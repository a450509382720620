"""A live page for each table."""

from nightref_web._adapter import WebAdapter

__all__ = ["WebAdapter"]
