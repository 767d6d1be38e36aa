"""The learning-rate schedule."""

import math

WARM_UP_SHARE = 0.1


def learning_rate_at(step: int, n_steps: int, peak: float) -> float:
    """Rise linearly to ``peak`` over the first tenth of the steps, then fall as a cosine."""
    warm_up = max(1, round(WARM_UP_SHARE * n_steps))
    if step < warm_up:
        return peak * (step + 1) / warm_up
    return peak * (1 + math.cos(math.pi * (step - warm_up) / (n_steps - warm_up))) / 2
