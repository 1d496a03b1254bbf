"""Expressions, each kind of aggregate and window, a join and dedupe, on records that are a millisecond apart."""

from functools import partial

from bench_footprint import peak_pss
from harness import Cluster, Json, Run
from measure import Bench, Figures
from workloads import pipeline, sequence

TIMED = {"by": ["key"], "time": "n", "time_format": "unix_ms"}
SUMS = {"by": ["key"], "aggregates": {"n": "count()", "total": "sum(n)", "most": "max(n)"}}
WINDOW = TIMED | SUMS | {"type": "window"}
TALLIES = {"aggregates": {"users": "distinct(user)", "top": "top(user, 3)", "p99": "p99(n)"}}
# The number of keys, and the bolt.
CASES: dict[str, tuple[int, Json]] = {
    "the input alone": (10, {"type": "identity"}),
    "filter": (10, {"type": "filter", "where": "user >= 400 and key != 3"}),
    "map": (10, {"type": "map", "set": {"share": "user / 997", "name": "'user' .. user"}}),
    "route": (10, {"type": "route", "routes": {"low": "user < 100", "high": "user > 900"}}),
    "aggregate, 100,000 keys": (100_000, SUMS | {"type": "aggregate"}),
    "tumbling, 1 s": (10, WINDOW | {"size": "1s"}),
    "sliding, 10 s by 1 s": (10, WINDOW | {"size": "10s", "slide": "1s"}),
    "sliding, 1 h by 1 s": (10, WINDOW | {"size": "1h", "slide": "1s"}),
    "tumbling, 1 min, distinct + top + p99": (10, WINDOW | TALLIES | {"size": "1m"}),
    "tumbling, 1 h, 100,000 keys": (100_000, WINDOW | {"size": "1h"}),
    "by arrival, 100 ms": (10, SUMS | {"type": "window", "size": "100ms"}),
    "by count, 1,000 by 100": (10, SUMS | {"type": "window", "size": 1000, "slide": 100}),
    "sessions of one record": (100_000, WINDOW | {"gap": "10s"}),
    "dedupe, 100,000 keys held": (10**9, TIMED | {"type": "dedupe", "within": "50s"}),
    "join, 100,000 keys held": (10**9, TIMED | {"type": "join", "within": "30s"}),
}
EXPIRING = ("sliding, 10 s by 1 s", "sessions of one record", "dedupe, 100,000 keys held", "join, 100,000 keys held")


def topology_of(label: str, count: int) -> Json:
    """A join's second input has a spout of its own with twice the records, so the first tends to run ahead."""
    keys, bolt = CASES[label]
    keyed: Json = {"type": "map", "set": {"key": f"n % {keys}", "user": "n % 997"}}
    if bolt["type"] != "join":
        return pipeline(sequence(count), None, keyed=keyed, bolt=bolt, out={"type": "discard"})
    dense = {"type": "map", "inputs": ["second"], "set": {"key": "n % 2 == 0 and n // 2 or -n", "n": "n // 2"}}
    joined = bolt | {"inputs": ["keyed", "dense"]}
    topology = pipeline(sequence(count // 3), None, keyed=keyed, dense=dense, bolt=joined, out={"type": "discard"})
    topology["spouts"]["second"] = sequence(count - count // 3)
    return topology


def took_all(count: int, run: Run) -> bool:
    bolt = run.component("bolt")
    return bool(bolt["executed"] == count and bolt["emitted"] > 0 and bolt["gauges"].get("late", 0) == 0)


def peak_memory(label: str, count: int, cluster: Cluster) -> Figures:
    process = cluster.start("run", topology_of(label, count))
    peak = peak_pss(process)
    assert took_all(count, Run(cluster)), f"{label}: the answer is wrong"
    return {"MB peak PSS": peak / 1e6}


def run(bench: Bench) -> None:
    count = bench.scale(5_000_000, quick=200_000)
    figures = {
        label: bench.throughput(label, topology_of(label, count), count, "records", check=partial(took_all, count))
        for label in CASES
    }
    bench.ratio("speed of sliding, 1 h / tumbling", figures["sliding, 1 h by 1 s"], figures["tumbling, 1 s"])
    for label in EXPIRING:
        for records in (count // 5, count * 2):
            bench.measure(f"{label}, {records:,}", partial(peak_memory, label, records), repeats=1)
