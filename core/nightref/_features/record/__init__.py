"""The record of a campaign: the log, notes, recaps, the chronicle and the book."""
