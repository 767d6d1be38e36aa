"""From a file of any format to a `Recording`, and from results to files."""

from fnnfast.io.reading import read

__all__ = ["read"]
