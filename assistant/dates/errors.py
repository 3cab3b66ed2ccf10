"""The one error this package raises."""


class DateError(ValueError):
    """A phrase cannot be resolved. The message tells a person the cause and the fix."""
