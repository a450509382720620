"""The players' characters and the GM's, with their sheets."""
