"""What a benchmark is written with. A topic is a file bench_TOPIC.py with a docstring and a function run(bench):

def run(bench: Bench) -> None:
    count = bench.scale(50_000_000, quick=500_000)
    topology = pipeline(sequence(count), sink={"type": "discard"})
    bench.throughput("spout to sink", topology, count, "messages", check=all_acked(count))
"""

import contextlib
import resource
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from harness import ROOT, Cluster, Json, Run, Topology
from workloads import zipf_text

INPUTS = ROOT / "build/bench-inputs"

# Figures by their unit, such as {"lines/s": 3.1e6, "s wall": 1.6}.
Figures = dict[str, float]
# Measures something under the label that it is given.
Entrant = Callable[["Bench", str], Figures]


def rounded(value: float) -> str:
    for factor, suffix in ((1e9, " G"), (1e6, " M"), (1e3, " k")):
        if abs(value) >= factor:
            return f"{value / factor:.3g}{suffix}"
    return f"{value:.3g}"


@contextlib.contextmanager
def stopwatch(items: int, unit: str) -> Iterator[Figures]:
    """On leaving, holds the rate, the wall time, and the CPU time of the processes that ended inside."""

    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    figures: Figures = {}
    cpu_before, began = cpu_seconds(), time.perf_counter()
    yield figures
    wall = time.perf_counter() - began
    figures |= {f"{unit}/s": items / wall, "s wall": wall, "s CPU": cpu_seconds() - cpu_before}


def all_acked(count: int) -> Callable[[Run], bool]:
    return lambda run: run.messages()["acked"] == count


@dataclass
class Bench:
    """Every measurement prints one line, and returns its medians."""

    quick: bool
    repeats: int
    topic: str = ""
    silent: bool = False
    results: list[Json] = field(default_factory=list)

    def scale(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def cached(self, name: str, generate: Callable[[], Iterable[str]]) -> Path:
        """A file of the generated text, kept between runs. Its name must change whenever its content would."""
        path = INPUTS / name
        if not path.exists():
            INPUTS.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f"{name}.partial")
            with partial.open("w") as file:
                file.writelines(generate())
            partial.rename(path)
        # Otherwise whoever reads it first may have to wait for the disk.
        with path.open("rb") as stored:
            while stored.read(1 << 20):
                pass
        return path

    def corpus(self, lines: int, vocabulary: int = 50_000) -> tuple[Path, dict[str, int]]:
        """The word-count input, and the right answer."""
        text = self.cached(f"corpus-{lines}-{vocabulary}.txt", lambda: zipf_text(lines, vocabulary))

        def count() -> Iterator[str]:
            with text.open() as file:
                counts = Counter(word for line in file for word in line.split())
            return (f"{word} {total}\n" for word, total in counts.items())

        return text, parse_counts(self.cached(f"{text.stem}.counts", count).read_text())

    def measure(self, label: str, trial: Callable[[Cluster], Figures], repeats: int | None = None) -> Figures:
        """Repeats the trial, each time in a new folder. The trial asserts that its answer is right."""
        trials = []
        for _ in range(repeats or self.repeats):
            # Under build/, because /tmp may be memory, where syncing a checkpoint is free.
            with (
                tempfile.TemporaryDirectory(prefix="bench-", dir=ROOT / "build") as folder,
                contextlib.closing(Cluster(Path(folder), patience=900)) as cluster,
            ):
                trials.append(trial(cluster))
        return self.report(label, trials)

    def report(self, label: str, trials: Sequence[Figures]) -> Figures:
        """Prints each figure's median, and the range of the first one."""
        samples = {unit: [trial[unit] for trial in trials] for unit in trials[0]}
        medians = {unit: statistics.median(values) for unit, values in samples.items()}
        cells = [f"{rounded(median)} {unit}" for unit, median in medians.items()]
        if len(trials) > 1:
            first = next(iter(samples.values()))
            cells[0] += f" ({rounded(min(first))} to {rounded(max(first))})"
        if not self.silent:
            print(f"  {label:<46} {', '.join(cells)}", flush=True)
        self.results.append({"topic": self.topic, "label": label, "medians": medians, "samples": samples})
        return medians

    def throughput(
        self,
        label: str,
        topology: Topology,
        items: int,
        unit: str,
        check: Callable[[Run], bool],
        **options: Any,
    ) -> Figures:
        """Times `stormlite run` from start to exit. The options are those of Cluster.cli()."""

        def trial(cluster: Cluster) -> Figures:
            with stopwatch(items, unit) as figures:
                run = cluster.run(topology, **options)
            assert check(run), f"{label}: the answer is wrong"
            return figures

        return self.measure(label, trial)

    def command(
        self, label: str, argv: Sequence[str | Path], items: int, unit: str, check: Callable[[str], bool]
    ) -> Figures:
        """Times another program. `check` gets its standard output."""

        def trial(cluster: Cluster) -> Figures:
            with stopwatch(items, unit) as figures:
                output = subprocess.check_output(argv, cwd=cluster.folder, text=True)
            assert check(output), f"{label}: the answer is wrong"
            return figures

        return self.measure(label, trial)

    def race(self, workload: str, entrants: Mapping[str, Entrant]) -> dict[str, Figures]:
        """Measures the entrants in turn, so that drift hits all alike, and compares the first with the others."""
        single = replace(self, repeats=1, silent=True, results=[])
        rounds = [{name: entrant(single, name) for name, entrant in entrants.items()} for _ in range(self.repeats)]
        medians = {name: self.report(f"{workload}: {name}", [trials[name] for trials in rounds]) for name in entrants}
        first, *others = medians
        for other in others:
            self.ratio(f"  {first} / {other}", medians[first], medians[other])
        return medians

    def duel(self, workload: str, tool: str, trial: Callable[[Cluster, bool], Figures]) -> None:
        """A race of stormlite and a tool, where one trial times either, and is told whether it is stormlite's turn."""

        def entrant(bench: Bench, name: str) -> Figures:
            return bench.measure(name, lambda cluster: trial(cluster, name != tool))

        self.race(workload, {"stormlite": entrant, tool: entrant})

    def ratio(self, label: str, ours: Figures, theirs: Figures) -> None:
        """Compares the first figures of two measurements."""
        unit = next(iter(ours))
        self.report(label, [{"times": ours[unit] / theirs[unit]}])


def parse_counts(listing: str) -> dict[str, int]:
    """Reads lines of "WORD COUNT"."""
    return {word: int(count) for word, count in map(str.split, listing.splitlines())}
