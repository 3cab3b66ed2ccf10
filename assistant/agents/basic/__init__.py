"""Basic mode: a parser for everyday English that drives the graph when no model is set."""
