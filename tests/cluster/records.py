"""Topologies that take a list of records through some bolts."""

import json
from collections.abc import Iterable

from harness import Cluster, Json, Run
from workloads import pipeline


def as_lines(records: Iterable[Json]) -> str:
    return "".join(json.dumps(record) + "\n" for record in records)


def jsonl_spout(cluster: Cluster, records: list[Json], name: str = "in", **options: object) -> Json:
    cluster.write(f"{name}.jsonl", as_lines(records))
    return {"type": "file", "path": f"{name}.jsonl", "format": "jsonl", "outputs": list(records[0])} | options


def from_rows(cluster: Cluster, rows: list[Json], **bolts: Json) -> Json:
    return pipeline(jsonl_spout(cluster, rows), **bolts)


def sink(bolt: str, stream: str = "default") -> Json:
    """Writes that stream to BOLT.jsonl, or to BOLT.STREAM.jsonl."""
    name = bolt if stream == "default" else f"{bolt}.{stream}"
    return {"type": "file", "path": f"{name}.jsonl", "inputs": [{"from": bolt, "stream": stream}]}


def through(spout: Json, bolt: Json, *streams: str) -> Json:
    """source -> bolt -> bolt.jsonl, and a file for each further stream."""
    return pipeline(spout, bolt=bolt, **{f"to_{stream}": sink("bolt", stream) for stream in ("default", *streams)})


def values_in(cluster: Cluster, name: str = "bolt") -> list[tuple[object, ...]]:
    return [tuple(row.values()) for row in cluster.rows(f"{name}.jsonl")]


def errors_of(run: Run) -> list[str]:
    return sorted(letter["error"] for letter in run.dead_letters())
