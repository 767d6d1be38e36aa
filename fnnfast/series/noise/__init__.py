"""The test that tells dynamics from noise."""

from fnnfast.series.noise.verdict import Classification, classify, classify_pooled

__all__ = ["Classification", "classify", "classify_pooled"]
