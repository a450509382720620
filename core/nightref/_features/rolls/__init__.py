"""Plain dice, with their macros and each player's luck."""
