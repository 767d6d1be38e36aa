"""Attractor reconstruction from time series (Gilpin, NeurIPS 2020).

Every public name loads on first use; ``__init__.pyi`` lists them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"
