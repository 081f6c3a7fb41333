"""Models in files that last, and that run no code when they are loaded."""

from pathkern._data.state import restore

__all__ = ["restore"]
