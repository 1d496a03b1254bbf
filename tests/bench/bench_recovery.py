"""From kill -9 at full speed until everything that was in flight is decided, as the supervisor times it."""

import functools

from bench_chain import chain
from harness import Cluster, Json, send_signal
from measure import Bench, Figures
from workloads import sequence, word_count


def recover(topology: Json, task: str, rollback: bool, cluster: Cluster) -> Figures:
    run = cluster.submit(topology)
    run.until_checkpoint()
    send_signal(run.pid_of(task))
    status = run.until(lambda status: status["last_recovery"], "the recovery")
    assert status["last_recovery"]["rollback"] == rollback
    assert status["messages"]["timed_out"] == status["messages"]["dead"] == 0
    return {"ms": status["last_recovery"]["seconds"] * 1e3}


def run(bench: Bench) -> None:
    text, _ = bench.corpus(bench.scale(5_000_000, quick=100_000))
    # Checkpoints come early and the file is followed, so that the kill finds the counts saved and the input flowing.
    words = word_count({"path": str(text), "follow": True}, {"checkpoint_interval": "200ms"})
    for label, topology, task, rollback in [
        ("chain, the bolt", chain(sequence()), "relay:0", False),
        ("chain, the acker", chain(sequence()), "acker:0", False),
        ("chain, the spout (a rollback)", chain(sequence()), "source:0", True),
        ("word count, a split", words, "words:0", False),
        ("word count, a count (a rollback)", words, "counts:0", True),
    ]:
        bench.measure(label, functools.partial(recover, topology, task, rollback))
