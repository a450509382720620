"""Checks by the game's rules: calling, rolling and voiding them."""
