"""The record of what was asked, proposed, decided and done. Everything else defers to it."""
