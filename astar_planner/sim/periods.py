"""When a simulated fault lasts."""

import math

Period = tuple[float, float]  # from and until, on the world's clock
NEVER: Period = (math.inf, math.inf)
ALWAYS: Period = (-math.inf, math.inf)


def is_during(period: Period, time_s: float) -> bool:
    return period[0] <= time_s < period[1]
