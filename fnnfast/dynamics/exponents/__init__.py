"""How fast nearby states part: the largest Lyapunov exponent, and divergence curves."""

from fnnfast.dynamics.exponents.curves import Divergence, divergence
from fnnfast.dynamics.exponents.largest import Lyapunov, lyapunov

__all__ = ["Divergence", "Lyapunov", "divergence", "lyapunov"]
