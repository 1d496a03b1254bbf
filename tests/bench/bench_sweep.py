"""Looks for cliffs: tuple sizes, keys, tasks, depth, fan-out, failures, groupings, input sizes and real data."""

import gzip
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from harness import Json, Run
from measure import INPUTS, Bench, all_acked
from workloads import counts_in, pipeline, sequence, word_count

ONLY_BY_NAME = True
IDENTITY = {"type": "identity"}
DISCARD = {"type": "discard"}


def time_shape(bench: Bench, label: str, count: int, bolts: dict[str, Json], payload_bytes: int = 100) -> None:
    topology = pipeline(sequence(count, payload_bytes=payload_bytes), {"max_attempts": "unlimited"}, **bolts)
    bench.throughput(label, topology, count, "messages", all_acked(count))


def shapes(bench: Bench) -> None:
    count = bench.scale(5_000_000, quick=100_000)
    for size in (10, 100, 1_000, 10_000, 100_000, 1_000_000):
        messages = min(count, count * 400 // size)
        time_shape(bench, f"tuples of {size:,} bytes", messages, {"relay": IDENTITY, "sink": DISCARD}, size)
    for tasks in (1, 2, 8, 32):
        time_shape(bench, f"{tasks} relay tasks", count, {"relay": IDENTITY | {"parallelism": tasks}, "sink": DISCARD})
    for depth in (3, 10):
        time_shape(bench, f"{depth} relays in a row", count, {f"r{n}": IDENTITY for n in range(depth)} | {"s": DISCARD})
    fan = {f"sink{n}": DISCARD | {"inputs": ["source"]} for n in range(8)}
    time_shape(bench, "fan-out to 8 bolts", count, fan)
    time_shape(bench, "1% of tuples fail", count, {"flaky": {"type": "fault", "fail_rate": 0.01}, "sink": DISCARD})
    for grouping in ("shuffle", "fields", "partial_key", "all", "global", "local_or_shuffle", "none"):
        key = {"fields": ["n"]} if grouping in ("fields", "partial_key") else {}
        sink = DISCARD | {"parallelism": 4, "inputs": [{"from": "source", "grouping": grouping} | key]}
        time_shape(bench, f"grouping {grouping}, 4 tasks", count, {"sink": sink})


def time_count(bench: Bench, label: str, text: Path, lines: int, answer: dict[str, int], counters: int = 2) -> None:
    def is_right(run: Run) -> bool:
        return counts_in(run.cluster.folder / "counts.jsonl") == answer

    bench.throughput(label, word_count({"path": str(text)}, counters=counters), lines, "lines", is_right)


def even_words(lines: int, keys: int) -> Iterator[str]:
    # 7,919 is prime, so this visits every key equally often, and in a scattered order.
    return (" ".join(f"k{(10 * line + n) * 7_919 % keys}" for n in range(10)) + "\n" for line in range(lines))


def keys(bench: Bench) -> None:
    lines = bench.scale(2_000_000, quick=20_000)
    for count in (10, 1_000, lines // 20, lines // 2, lines * 5):
        text = bench.cached(f"even-{lines}-{count}.txt", lambda: even_words(lines, count))  # noqa: B023
        time_count(bench, f"{count:,} keys, even", text, lines, {f"k{n}": 10 * lines // count for n in range(count)})
    for count in (10, 50_000, lines // 2):
        text, answer = bench.corpus(lines, vocabulary=count)
        time_count(bench, f"{count:,} keys, skewed", text, lines, answer)
    text, answer = bench.corpus(lines)
    for tasks in (1, 8, 32):
        time_count(bench, f"{tasks} counting tasks", text, lines, answer, tasks)


def sizes(bench: Bench) -> None:
    for lines in (10, bench.scale(500_000, quick=10_000), bench.scale(5_000_000, quick=100_000)):
        text, answer = bench.corpus(lines)
        time_count(bench, f"word count of {lines:,} lines", text, lines, answer)


def dictionary() -> Iterator[str]:
    """The 40 MB of GCIDE, which is based on Webster's of 1913, from Debian's dict-gcide."""
    with tempfile.TemporaryDirectory(dir=INPUTS) as folder:
        subprocess.check_call(["apt-get", "download", "-qq", "dict-gcide"], cwd=folder)
        subprocess.check_call(["dpkg-deb", "--extract", *Path(folder).glob("*.deb"), folder])
        with gzip.open(f"{folder}/usr/share/dictd/gcide.dict.dz", "rt", encoding="latin-1") as text:
            yield from text


def real_text(bench: Bench) -> None:
    book = bench.cached("gcide.txt", dictionary).read_bytes().rstrip(b"\n") + b"\n"
    copies = bench.scale(5, quick=1)
    text = bench.cached(f"gcide-{copies}.txt", lambda: [book.decode()] * copies)
    answer = {word.decode(): count * copies for word, count in Counter(book.split()).items()}
    time_count(bench, f"a dictionary, {len(answer):,} different words", text, book.count(b"\n") * copies, answer)


def real_log(bench: Bench) -> None:
    """This machine's own dpkg log, repeated."""
    log = Path("/var/log/dpkg.log").read_text().splitlines(keepends=True)
    if not log:
        raise RuntimeError("/var/log/dpkg.log is empty; install any package to fill it")
    copies = bench.scale(3_000_000, quick=100_000) // len(log) + 1
    path = bench.cached(f"dpkg-{len(log)}-{copies}.log", lambda: log * copies)
    answer = Counter(tuple(line.split()[0:3:2]) for line in log)
    topology = pipeline(
        {"type": "file", "path": str(path)},
        fields={"type": "regex", "pattern": r"^(?P<day>\S+) \S+ (?P<action>\S+)"},
        counts={"type": "count", "by": ["day", "action"]},
        out={"type": "file", "path": "out.jsonl"},
    )

    def is_right(run: Run) -> bool:
        counts = {(row["day"], row["action"]): row["count"] for row in run.cluster.rows("out.jsonl")}
        return counts == {key: count * copies for key, count in answer.items()}

    bench.throughput("dpkg's log, through regex and count", topology, len(log) * copies, "lines", is_right)


def run(bench: Bench) -> None:
    for part in (shapes, keys, sizes, real_text, real_log):
        part(bench)
