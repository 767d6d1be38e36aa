"""The test that tells dynamics from noise."""

from fnnfast.series.noise.verdict import Classification, classify, clearest_channel

__all__ = ["Classification", "classify", "clearest_channel"]
