"""A clear error for `pickle.load` of a pickle from version 0.1.0, whose modules are gone.

Without this, the error would name a missing private module, and not the way out. It is imported
with the package, and so imports nothing else.
"""

import sys
from typing import Any

ADVICE = (
    "is from pathkern 0.1.0. To open a pickle or joblib file of that version, call "
    "pathkern.load_model(path, allow_pickle=True), and then save the model again"
)
_GONE_MODULES = {
    "pathkern._engine",
    "pathkern.estimators.candidates",
    "pathkern.kernels.chebyshev",
    "pathkern.kernels.inversion",
    "pathkern.kernels.window_path",
}


class _Finder:
    """The last on `sys.meta_path`, so that it is asked only for modules that do not exist."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name in _GONE_MODULES:
            raise ModuleNotFoundError(f"The module {name} {ADVICE}", name=name)


def explain_missing_modules() -> None:
    sys.meta_path.append(_Finder())


def explain_missing_class(name: str) -> Any:
    """The `__getattr__` of a package that was a module of kernel classes in that version."""
    if name.endswith("Kernel") or name == "_Normalized":
        raise ImportError(f"This import path of {name} {ADVICE}")
    raise AttributeError(name)
