"""A topology whose input is a list of rows."""

import json

from harness import Cluster, Json
from workloads import pipeline


def from_rows(cluster: Cluster, rows: list[Json], **bolts: Json) -> Json:
    cluster.write("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    return pipeline({"type": "file", "path": "in.jsonl", "format": "jsonl", "outputs": list(rows[0])}, **bolts)
