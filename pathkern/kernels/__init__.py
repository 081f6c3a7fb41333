"""The kernels, one folder for each family, with their base classes and registry."""

import lazy_loader

# The names are listed in __init__.pyi. They load on first use, so that `pathkern.metrics` can use
# a family's maths without waiting for scikit-learn to be imported.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
