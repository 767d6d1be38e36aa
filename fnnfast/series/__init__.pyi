from .delay import DelayEstimate as DelayEstimate
from .delay import choose_delay as choose_delay
from .delay import estimate_delay as estimate_delay
from .dimension import DimensionEstimate as DimensionEstimate
from .dimension import estimate_dimension as estimate_dimension
