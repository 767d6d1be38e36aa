"""The test that tells dynamics from noise."""

from fnnfast.series.noise.verdict import Classification, classify

__all__ = ["Classification", "classify"]
