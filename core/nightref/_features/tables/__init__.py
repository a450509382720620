"""Random tables and decks."""
