"""What characters carry and suffer: items and conditions."""
