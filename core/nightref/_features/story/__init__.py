"""The story: the posts that are kept, and reading them back."""
