"""Transcripts: games written down, played with scripted dice and a scripted clock."""
