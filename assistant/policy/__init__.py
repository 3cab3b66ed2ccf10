"""Standing rules."""
