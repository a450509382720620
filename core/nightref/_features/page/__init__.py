"""The page. A bot that serves none loads only its links."""
