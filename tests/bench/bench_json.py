"""Web-log records of 200 bytes -> 3 fields -> the 20% that are errors -> counts by path in 10 s of event time."""

import random
import time as clock
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from harness import Json, Run
from measure import Bench, Figures
from workloads import pipeline

# The number of errors by the window's start, in milliseconds, and the path.
Answer = dict[tuple[int, str], int]

AGENTS = [
    "Mozilla/5.0 (X11; Linux x86_64) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5) Mobile/15E148",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) Chrome/126.0 Safari/537.36",
    "python-requests/2.32.3",
]
FIELDS = {"outputs": ["ts", "path", "status"]}
PATTERN = r'\[(?P<time>[^\]]+)\] "\w+ (?P<path>[^ ?]+)[^"]*" (?P<status>\d+)'
STATUSES = [200] * 14 + [301, 304, 400, 404, 404, 500]


def requests(count: int) -> Iterator[tuple[int, str, int]]:
    """The time, path and status of each: 20,000 a second, up to 100 ms out of order, over 1,000 paths."""
    dice = random.Random(1)
    for number in range(count):
        bits = dice.getrandbits(48)
        time = 1_700_000_000_000 + number // 20 - bits % 100
        yield time, f"/api/v1/items/{(bits >> 12) % 1000}", STATUSES[(bits >> 32) % len(STATUSES)]


def log_lines(count: int, shuffled: bool) -> Iterator[str]:
    dice = random.Random(2)
    for time, path, status in requests(count):
        bits = dice.getrandbits(48)
        members = [
            f'"ts":{time},"ip":"10.0.{bits & 255}.{bits >> 8 & 255}"',
            f'"method":"{"POST" if bits % 7 == 0 else "GET"}"',
            f'"path":"{path}"',
            f'"status":{status},"bytes":{bits >> 32}',
            f'"referer":"https://shop.example/","agent":"{AGENTS[bits >> 16 & 3]}"',
        ]
        if shuffled:
            dice.shuffle(members)
        yield "{" + ",".join(members) + "}\n"


def access_log_lines(count: int) -> Iterator[str]:
    for number, (time, path, status) in enumerate(requests(count)):
        date = clock.strftime("%d/%b/%Y:%H:%M:%S +0000", clock.gmtime(time // 1000))
        yield (
            f'10.0.{number % 251}.{time % 256} - - [{date}] "GET {path}?page={number % 97} HTTP/1.1" {status} '
            f'{time * 7919 % 65536} "https://shop.example/" "{AGENTS[time % 4]}"\n'
        )


def web_log(bench: Bench, kind: str = "jsonl") -> tuple[Path, int, Answer]:
    """The file, its number of records, and the right answer."""
    count = bench.scale(10_000_000, quick=200_000) // (1 if kind == "jsonl" else 4)
    lines = access_log_lines(count) if kind == "log" else log_lines(count, kind == "shuffled.jsonl")
    log = bench.cached(f"web-{count}.{kind}", lambda: lines)

    def errors() -> Iterator[str]:
        counts = Counter((time // 10_000 * 10_000, path) for time, path, status in requests(count) if status >= 400)
        return (f"{start} {path} {total}\n" for (start, path), total in counts.items())

    rows = map(str.split, bench.cached(f"web-{count}.errors", errors).read_text().splitlines())
    return log, count, {(int(start), path): int(total) for start, path, total in rows}


def milliseconds(time: int | str) -> int:
    return time if isinstance(time, int) else int(datetime.fromisoformat(time).timestamp()) * 1000


def time_json(
    bench: Bench,
    label: str,
    settings: Json | None = None,
    kind: str = "jsonl",
    parser: Json | None = None,
    tasks: int = 2,
) -> Figures:
    """The spout takes the fields, or it sends whole lines to a `parser` that does. Flink too parses in two tasks."""
    log, count, answer = web_log(bench, kind)
    timed = {"time": "time"} if kind == "log" else {"time": "ts", "time_format": "unix_ms"}
    bolts: dict[str, Json] = {"fields": parser | {"parallelism": tasks}} if parser else {}
    bolts |= {
        "errors": {"type": "filter", "where": "status >= 400"},
        "counts": {"type": "window", "by": ["path"], "size": "10s", **timed},
        "out": {"type": "file", "path": "out.jsonl"},
    }
    spout = {"type": "file", "path": str(log), "parallelism": tasks} | ({} if parser else {"format": "jsonl", **FIELDS})
    topology = pipeline(spout, settings, **bolts)

    def is_right(run: Run) -> bool:
        rows = run.cluster.rows("out.jsonl")
        counts = {(milliseconds(row["window_start"]), row["path"]): row["count"] for row in rows}
        return len(rows) == len(answer) and counts == answer

    return bench.throughput(label, topology, count, "records", check=is_right)


def run(bench: Bench) -> None:
    time_json(bench, "stormlite")
    time_json(bench, "stormlite, workers: 1", {"workers": 1}, tasks=1)
    time_json(bench, "stormlite, one spout task", tasks=1)
    time_json(bench, "stormlite, through the json bolt", parser={"type": "json", **FIELDS})
    time_json(bench, "stormlite, members in random order", kind="shuffled.jsonl")
    preset = {"type": "regex", "preset": "nginx", "outputs": ["time", "path", "status"]}
    time_json(bench, "an access log, by the preset", kind="log", parser=preset)
    time_json(bench, "an access log, by a pattern", kind="log", parser={"type": "regex", "pattern": PATTERN})
