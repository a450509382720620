"""House rules, and a room's rules as a file."""
