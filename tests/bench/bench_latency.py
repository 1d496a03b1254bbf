"""Emit to ack on the chain, at 10,000 messages a second and on default settings."""

from bench_chain import chain
from harness import Cluster
from measure import Bench, Figures
from workloads import sequence


def run(bench: Bench) -> None:
    count = bench.scale(50_000, quick=10_000)

    def trial(cluster: Cluster) -> Figures:
        run = cluster.run(chain(sequence(count, rate=10_000)))
        assert run.messages()["acked"] == count
        latency = run.component("source")["latency"]
        return {"ms p50": latency["p50"] * 1e3, "ms p99": latency["p99"] * 1e3}

    bench.measure("spout -> identity -> discard", trial)
