"""A campaign as a book: one HTML file, or an EPUB. Both are written a piece at a time."""
