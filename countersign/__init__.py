"""The `countersign` command, its settings, and the wiring that joins the other packages."""
