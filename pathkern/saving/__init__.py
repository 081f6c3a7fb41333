"""Models in files that last, and that run no code when they are loaded.

`_data/state.py` says what an object's state is, `encoding` turns states into JSON and arrays, and
`container` puts those in one checked file. `release_pickles` opens the pickles of version 0.1.0.
"""

from pathkern._data.state import restore
from pathkern.saving.models import load_model, read_model, save_model

__all__ = ["load_model", "read_model", "restore", "save_model"]
