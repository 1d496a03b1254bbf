"""Draws the races of the topic `peers` as a bar chart."""

from collections import defaultdict
from pathlib import Path

import matplotlib.pyplot as plt

from harness import Json
from measure import rounded


def draw(results: list[Json], path: Path) -> None:
    races: dict[str, dict[str, Json]] = defaultdict(dict)
    for result in results:
        workload, _, entrant = result["label"].partition(": ")
        if result["topic"] == "peers" and entrant:
            races[workload][entrant] = result
    if not races:
        raise ValueError("a chart needs the topic peers")

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "stormlite"})
    heights = [len(entrants) for entrants in races.values()]
    figure, panels = plt.subplots(
        len(races), figsize=(8, 0.5 * sum(heights)), height_ratios=heights, layout="constrained", squeeze=False
    )
    for panel, (workload, entrants) in zip(panels.flat, races.items(), strict=True):
        unit = next(iter(entrants["stormlite"]["medians"]))
        rates = [result["medians"][unit] for result in entrants.values()]
        colours = ["#2563eb" if name == "stormlite" else "#9ca3af" for name in entrants]
        panel.bar_label(panel.barh(list(entrants), rates, color=colours), [rounded(rate) for rate in rates], padding=4)
        panel.set_title(f"{workload}, {unit}", loc="left", fontsize=10, fontweight="bold")
        panel.set(xticks=[], xlim=(0, 1.12 * max(rates)))
        panel.invert_yaxis()
        panel.tick_params(length=0)
        panel.set_frame_on(False)
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
