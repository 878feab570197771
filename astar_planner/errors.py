"""The one exception that this package raises for bad input."""


class InputError(ValueError):
    """A malformed map, pose, scan or setting. The message names the cause."""
