"""The table in the terminal."""

from nightref_console._adapter import ConsoleAdapter

__all__ = ["ConsoleAdapter"]
