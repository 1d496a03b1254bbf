"""For differences that are smaller than a machine's drift: each trial is compared with the two beside it."""

import math
import statistics
from collections.abc import Callable, Mapping

from measure import Bench


def compare(
    bench: Bench, unit: str, rounds: int, baseline: Callable[[], float], rivals: Mapping[str, Callable[[], float]]
) -> None:
    """Reports by how many percent each rival's figure is above the baseline's, as a mean and two standard errors."""
    excess: dict[str, list[float]] = {label: [] for label in rivals}
    before = baseline()
    for _ in range(rounds):
        for label, rival in rivals.items():
            figure, after = rival(), baseline()
            excess[label].append(100 * math.log(figure / math.sqrt(before * after)))
            before = after
    for label, logs in excess.items():
        figures = {f"% more {unit}": round(100 * math.expm1(statistics.mean(logs) / 100), 1)}
        if rounds > 1:
            figures["% either way"] = round(2 * statistics.stdev(logs) / math.sqrt(rounds), 1)
        bench.report(label, [figures])
