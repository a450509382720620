"""Links to the live page."""
