"""Routines: requests that are put to the assistant on a schedule."""
