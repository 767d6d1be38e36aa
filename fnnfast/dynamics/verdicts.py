"""The noise test and its surrogates. They live in `fnnfast.series`, since every fit needs them."""

from fnnfast.series.noise import Classification, classify
from fnnfast.series.shuffling import match_ends, surrogates

__all__ = ["Classification", "classify", "match_ends", "surrogates"]
