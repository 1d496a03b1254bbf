"""The fixed cost of word count: until the first ack, and for a whole run of ten lines."""

import time

from harness import Cluster
from measure import Bench, Figures
from workloads import counts_in, word_count


def run(bench: Bench) -> None:
    text, answer = bench.corpus(10)

    def first_ack(cluster: Cluster) -> Figures:
        path = cluster.topology(word_count({"path": str(text)}))
        typed_at = time.time()
        status = cluster.submit(path).wait()
        return {"ms": (status["started_at"] + status["first_ack_after"] - typed_at) * 1e3}

    def whole_run(cluster: Cluster) -> Figures:
        began = time.perf_counter()
        cluster.run(word_count({"path": str(text)}))
        elapsed = time.perf_counter() - began
        assert counts_in(cluster.folder / "counts.jsonl") == answer
        return {"ms": elapsed * 1e3}

    bench.measure("from starting `submit` to the first ack", first_ack)
    bench.measure("`run` on ten lines, start to exit", whole_run)
