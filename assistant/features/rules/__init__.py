"""Standing rules, which decide in the owner's place."""
