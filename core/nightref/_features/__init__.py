"""What every game has. A feature owns its whole job, and `all.py` lists them."""
