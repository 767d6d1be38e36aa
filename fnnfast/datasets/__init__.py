"""Dynamical systems with a known state, and real recordings.

Every generator takes the number of samples ``n`` and a ``seed`` that picks the
start, and returns a :class:`Trajectory`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
