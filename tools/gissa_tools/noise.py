"""How far a mean may be from the truth by the luck of the draw."""

import math
import statistics
from collections.abc import Sequence

Z95 = 1.96


def margin_of(samples: Sequence[float]) -> float:
    """Half the width of the 95% interval for their mean."""
    return Z95 * statistics.stdev(samples) / math.sqrt(len(samples))
