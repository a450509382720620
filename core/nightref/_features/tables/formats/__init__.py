"""Random tables as values, and the readers of the files that hold them. It knows no game."""
