"""100-byte messages: spout -> identity -> discard, every message acked."""

from harness import Json
from measure import Bench, Figures, all_acked
from workloads import pipeline, sequence


def chain(spout: Json, settings: Json | None = None) -> Json:
    return pipeline({"payload_bytes": 100} | spout, settings, relay={"type": "identity"}, sink={"type": "discard"})


def chain_messages(bench: Bench) -> int:
    return bench.scale(50_000_000, quick=500_000)


def time_chain(bench: Bench, label: str, settings: Json | None = None) -> Figures:
    count = chain_messages(bench)
    return bench.throughput(label, chain(sequence(count), settings), count, "messages", all_acked(count))


def run(bench: Bench) -> None:
    time_chain(bench, "a worker for each task, over TCP")
    time_chain(bench, "workers: 1", {"workers": 1})
