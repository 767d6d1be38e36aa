"""Scores of an embedding against the true attractor, after Gilpin (NeurIPS 2020).

Every score takes ``(truth, embedding)``, row for row, and is at most 1. Both may be lists of
trials, and rows with NaN are skipped.
:func:`compare` gives all seven; :func:`forecast_skill` needs no ground truth.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
