"""The error with which symbols refuse what depends on their values."""


class ValueNeededError(Exception):
    """Code asked for a symbol's value, or for a function of it that no angle can express.

    This is neither a TypeError nor a ValueError, because PennyLane catches those and carries on.
    """
