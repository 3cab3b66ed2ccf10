"""Servers and drivers that the tests share."""
