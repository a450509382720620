"""A whole campaign as JSON, and back."""
