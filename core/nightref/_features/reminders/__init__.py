"""Reminders and game nights."""
