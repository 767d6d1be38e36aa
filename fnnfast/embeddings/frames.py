"""scikit-learn's named output, for a transformer that drops its first rows."""

from importlib import import_module
from typing import Any, Self

from sklearn import get_config
from sklearn.base import ClassNamePrefixFeaturesOutMixin

from fnnfast._arrays import Floats

_CONTAINERS = ("default", "pandas", "polars")


class NamedOutput(ClassNamePrefixFeaturesOutMixin):
    """Stands in for scikit-learn's wrapper, which would give the rows the input's longer index."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """Make `transform` return arrays ("default"), or "pandas" or "polars" frames.

        A pandas row is labelled as the sample that it describes.
        """
        if transform is not None:
            if transform not in _CONTAINERS:
                raise ValueError(f"transform must be one of {_CONTAINERS}, not {transform!r}")
            self._sklearn_output_config = {"transform": transform}  # the name that clone copies
        return self

    def as_output(self, z: Floats | list[Floats], x: Any) -> Any:
        """Put the embedding of ``x`` in the container that was asked for."""
        own = getattr(self, "_sklearn_output_config", {})
        container = own.get("transform", get_config()["transform_output"])
        if container == "default":
            return z
        if isinstance(z, list):
            return [self.as_output(*pair) for pair in zip(z, getattr(x, "trials", x), strict=True)]
        library, names = import_module(container), self.get_feature_names_out()
        if container == "polars":
            return library.DataFrame(z, schema=list(names), orient="row")
        index = x.index if isinstance(x, library.Series | library.DataFrame) else range(len(x))
        return library.DataFrame(z, index[len(x) - len(z) :], names, copy=False)

    @property
    def _n_features_out(self) -> int:
        return len(self.output_units())
