"""Seats, accounts and linked rooms, and forgetting someone."""
