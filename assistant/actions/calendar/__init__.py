"""The kinds of action that change the calendar."""
