"""Each kind of window, a join and dedupe, on records that are a millisecond apart."""

from functools import partial

from harness import Json, Run
from measure import Bench
from workloads import pipeline, sequence

TIMED = {"by": ["key"], "time": "n", "time_format": "unix_ms"}
WINDOW = TIMED | {"type": "window", "aggregates": {"n": "count()", "total": "sum(n)", "most": "max(n)"}}
TALLIES = {"aggregates": {"users": "distinct(user)", "top": "top(user, 3)", "p99": "p99(n)"}}
# The number of keys, and the bolt.
CASES: dict[str, tuple[int, Json]] = {
    "tumbling, 1 s": (10, WINDOW | {"size": "1s"}),
    "sliding, 10 s by 1 s": (10, WINDOW | {"size": "10s", "slide": "1s"}),
    "sliding, 1 h by 1 s": (10, WINDOW | {"size": "1h", "slide": "1s"}),
    "tumbling, 1 min, distinct + top + p99": (10, WINDOW | TALLIES | {"size": "1m"}),
    "tumbling, 1 h, 100,000 keys": (100_000, WINDOW | {"size": "1h"}),
    "sessions of one record": (100_000, WINDOW | {"gap": "10s"}),
    "dedupe, 100,000 keys held": (10**9, TIMED | {"type": "dedupe", "within": "50s"}),
    "join, 100,000 keys held": (10**9, TIMED | {"type": "join", "inputs": ["keyed", "keyed2"], "within": "100s"}),
}


def took_all(count: int, run: Run) -> bool:
    bolt = run.component("bolt")
    return bool(bolt["executed"] >= count and bolt["emitted"] > 0 and bolt["gauges"]["late"] == 0)


def run(bench: Bench) -> None:
    count = bench.scale(2_000_000, quick=200_000)
    for label, (keys, bolt) in CASES.items():
        keyed: Json = {"type": "map", "inputs": ["source"], "outputs": ["n", "key", "user"]}
        keyed["set"] = {"key": f"n % {keys}", "user": "n % 997"}
        bolts = dict.fromkeys(bolt.get("inputs", ["keyed"]), keyed)
        topology = pipeline(sequence(count), None, **bolts, bolt=bolt, out={"type": "discard"})
        bench.throughput(label, topology, count, "records", check=partial(took_all, count))
