"""Whose move it is: turn order, asks, and nudges."""
