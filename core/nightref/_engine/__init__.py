"""The one way from a message or a due timer to stored changes and letters. It never waits."""
