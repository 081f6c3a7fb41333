"""Fast, exact kernels for time series and symbol sequences.

The names are listed in `__init__.pyi`. They load on first use, so that importing costs nothing.
"""

import lazy_loader

from pathkern._old_names import explain_missing_modules as _explain_missing_modules

__version__ = "0.2.0"

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# These need an extra, which `from pathkern import *` must not.
__all__ = [name for name in _names if name not in ("distributed", "plot", "torch")]

_explain_missing_modules()
