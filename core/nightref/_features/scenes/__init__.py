"""Opening, closing and planning scenes."""
