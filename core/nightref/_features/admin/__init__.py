"""An operator's controls, in chat and for the command line."""
