"""The topologies and inputs that the cluster tests, the chaos run and the benchmarks have in common."""

import os
import random
import string
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import Cluster, Json, json_lines


def pipeline(spout: Json, settings: Json | None = None, **bolts: Json) -> Json:
    """A spout named "source", then the bolts in a row. A bolt with "inputs" of its own keeps them."""
    upstream = ["source", *bolts]
    linked = {name: {"inputs": [upstream[index]]} | bolt for index, (name, bolt) in enumerate(bolts.items())}
    return {"spouts": {"source": spout}, "bolts": linked, "settings": settings or {}}


def sequence(limit: int | None = None, **options: object) -> Json:
    return {"type": "sequence"} | ({} if limit is None else {"limit": limit}) | options


def word_count(source: Json, settings: Json | None = None, fault: Json | None = None, counters: int = 2) -> Json:
    """source -> words x2 -> (flaky) -> counts -> counts.jsonl. `source` holds the file spout's options."""
    bolts: dict[str, Json] = {"words": {"type": "split", "parallelism": 2}}
    if fault:
        bolts["flaky"] = {"type": "fault"} | fault
    bolts["counts"] = {"type": "count", "by": ["word"], "parallelism": counters}
    bolts["out"] = {"type": "file", "path": "counts.jsonl"}
    return pipeline({"type": "file"} | source, settings, **bolts)


def zipf_text(lines: int, vocabulary: int = 50_000, seed: int = 1) -> Iterator[str]:
    """Lines of ten words. The word of rank r is 1/r times as likely as the commonest."""
    dice = random.Random(seed)
    words: list[str] = []
    while missing := vocabulary - len(words):
        words += ["".join(dice.choices(string.ascii_lowercase, k=dice.randint(2, 10))) for _ in range(missing)]
        words = list(dict.fromkeys(words))
    # An even draw from an urn is several times faster than a weighted one.
    urn = [word for rank, word in enumerate(words, 1) for _ in range(round(4 * vocabulary / rank))]
    for _ in range(lines):
        yield " ".join(dice.choices(urn, k=10)) + "\n"


def coreutils_counts(text: Path) -> dict[str, int]:
    with text.open() as source:
        listing = subprocess.check_output(
            "tr -s '[:space:]' '\\n' | sort | uniq -c", shell=True, stdin=source, env=os.environ | {"LC_ALL": "C"}
        )
    return {fields[1].decode(): int(fields[0]) for fields in map(bytes.split, listing.splitlines()) if len(fields) == 2}


def counts_in(path: Path, key: str = "word") -> dict[object, int]:
    """The totals that a count bolt has written. A key that is there twice is an error."""
    rows = json_lines(path.read_text())
    counts = {row[key]: row["count"] for row in rows}
    assert len(counts) == len(rows), f"{path} has {len(rows)} rows for {len(counts)} keys"
    return counts


def numbers_to_file(spout: Json, settings: Json | None = None, **bolts: Json) -> Json:
    """A pipeline that ends in "out", which writes what numbers_written() reads."""
    return pipeline(spout, settings, **bolts, out={"type": "file", "path": "out.jsonl"})


def numbers_written(cluster: Cluster) -> list[int]:
    return [row["n"] for row in cluster.rows("out.jsonl")]
