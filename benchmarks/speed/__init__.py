"""The product against the plain design, in one run. Run `make bench`."""
