"""Reading the files that people write: configuration, presets, rulesets and transcripts."""
