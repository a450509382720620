"""A room's pinned status."""
