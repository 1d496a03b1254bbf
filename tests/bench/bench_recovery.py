"""From kill -9 at full speed until all that had been emitted is decided (once more, after a rollback)."""

import functools
import itertools
import time
from collections.abc import Iterator

from bench_chain import chain
from harness import Cluster, Json, send_signal
from measure import Bench, Figures
from workloads import sequence, word_count

# A rollback does again all since the last checkpoint, so the kills are spread over the second between two of them.
DELAYS = (0.5, 0.1, 0.9, 0.3, 0.7)


def recover(topology: Json, task: str, rollback: bool, delays: Iterator[float], cluster: Cluster) -> Figures:
    run = cluster.submit(topology)
    pid = run.pid_of(task)
    time.sleep(next(delays))
    send_signal(pid)
    status = run.until(lambda status: status["last_recovery"], "the recovery")
    assert status["last_recovery"]["rollback"] == rollback
    assert status["messages"]["timed_out"] == status["messages"]["dead"] == 0
    return {"ms": status["last_recovery"]["seconds"] * 1e3}


def run(bench: Bench) -> None:
    text, _ = bench.corpus(bench.scale(5_000_000, quick=100_000))
    words = word_count({"path": str(text), "follow": True})
    for label, topology, task, rollback in [
        ("chain, the bolt", chain(sequence()), "relay:0", False),
        ("chain, the acker", chain(sequence()), "acker:0", False),
        ("chain, the spout (a rollback)", chain(sequence()), "source:0", True),
        ("word count, a split", words, "words:0", False),
        ("word count, a count (a rollback)", words, "counts:0", True),
    ]:
        bench.measure(label, functools.partial(recover, topology, task, rollback, itertools.cycle(DELAYS)))
