"""What exact results cost word count, and how long a checkpoint of a large state holds a task up."""

from collections.abc import Iterator
from functools import partial

from bench_plugin import plugin
from bench_wordcount import time_word_count
from harness import Cluster, Json
from measure import Bench, Figures
from workloads import pipeline


def checkpoint_pause(bench: Bench) -> None:
    keys = bench.scale(10_000_000, quick=100_000)

    def words(step: int) -> Iterator[str]:
        return (f"key{n}\n" for n in range(0, keys, step))

    everything = bench.cached(f"keys-{keys}.txt", lambda: words(1)).read_text()
    one_percent = "".join(words(100))
    counts = {"type": "count", "by": ["line"]}
    topology = pipeline({"type": "file", "path": "keys.txt", "follow": True}, counts=counts, sink={"type": "discard"})

    def trial(cluster: Cluster) -> Figures:
        path = cluster.write("keys.txt", everything)
        run = cluster.submit(topology)
        run.until_acked(keys)
        run.stop()
        # A resumed run reports only its own pauses, not those of filling the table.
        run = cluster.submit(topology)
        for _ in range(5):
            before: Json = run.status()
            with path.open("a") as file:
                file.write(one_percent)
            run.until_acked(before["messages"]["acked"] + keys // 100)
            status = run.until(lambda now: now["checkpoint"]["id"] > before["checkpoint"]["id"])  # noqa: B023
        checkpoint = status["checkpoint"]
        return {"ms longest pause": checkpoint["longest_pause"] * 1e3, "ms to commit": checkpoint["duration"] * 1e3}

    bench.measure(f"{keys:,} keys in one task, 1% changed", trial, repeats=min(bench.repeats, 3))


def run(bench: Bench) -> None:
    by_word = {"from": "words", "grouping": "fields", "fields": ["word"]}
    plain_count = plugin("plain_count") | {"by": None, "inputs": [by_word]}
    unsaved = {"checkpoint_interval": "1h"}
    entrants = {
        "exact": partial(time_word_count),
        "at least once": partial(time_word_count, settings=unsaved, counts=plain_count),
        "exact but for checkpoints": partial(time_word_count, settings=unsaved),
        "ackers: 0": partial(time_word_count, settings={"ackers": 0}),
    }
    bench.race("word count", entrants)
    checkpoint_pause(bench)
