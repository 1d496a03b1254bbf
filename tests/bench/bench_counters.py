"""What the counters, and tracing while it is off, cost: CPU time beside builds of this source that lack them."""

import functools
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from bench_chain import chain
from harness import BINARY, ROOT, Cluster, Json, Run
from measure import Bench, Figures, all_acked, stopwatch
from paired import compare
from workloads import counts_in, sequence, word_count

ONLY_BY_NAME = True
ROUNDS_A_REPEAT = 8


def build_without(part: str) -> Path:
    flags = f"-DCMAKE_CXX_FLAGS=-DSTORMLITE_{part}=false"
    folder = ROOT / f"build-no-{part.lower()}"
    for arguments in (
        ["--preset", "release", "-B", str(folder), flags],
        ["--build", str(folder), "--parallel", str(os.cpu_count()), "--target", "stormlite"],
    ):
        subprocess.run(["cmake", *arguments], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
    return folder / "stormlite"


def compare_builds(
    bench: Bench, builds: dict[str, Path], topology: Json, check: Callable[[Run], bool], cluster: Cluster
) -> Figures:
    def cpu_seconds(binary: Path) -> float:
        with stopwatch(1, "runs") as figures:
            run = cluster.run(topology, "--fresh", executable=binary)
        assert check(run), f"{binary}: the answer is wrong"
        is_counting = run.status()["components"][1]["executed"] > 0
        assert is_counting == (binary.parent.name != "build-no-counters")
        return figures["s CPU"]

    usual = functools.partial(cpu_seconds, BINARY)
    rivals = {label: functools.partial(cpu_seconds, binary) for label, binary in builds.items()}
    compare(bench, "CPU time", 2 if bench.quick else ROUNDS_A_REPEAT * bench.repeats, usual, rivals)
    return {"s CPU": usual()}


def run(bench: Bench) -> None:
    builds = {
        "the same build, for the noise": BINARY,
        "without the counters": build_without("COUNTERS"),
        "without trace and tap": build_without("TRACING"),
    }
    count = bench.scale(10_000_000, quick=500_000)
    text, answer = bench.corpus(bench.scale(1_000_000, quick=100_000))
    workloads: dict[str, tuple[Json, Callable[[Run], bool]]] = {
        "chain": (chain(sequence(count)), all_acked(count)),
        "word count": (
            word_count({"path": str(text)}),
            lambda run: counts_in(run.cluster.folder / "counts.jsonl") == answer,
        ),
    }
    for name, (topology, check) in workloads.items():
        named = {f"{name}, {label}": binary for label, binary in builds.items()}
        bench.measure(name, functools.partial(compare_builds, bench, named, topology, check), repeats=1)
