"""Orders from a CSV file into each sink, beside sqlite3's .import, psql's COPY and curl."""

import contextlib
import csv
import json
import random
import socketserver
import subprocess
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from harness import Cluster, Json, Run
from measure import Bench, Figures, all_acked, stopwatch
from postgres import Postgres, running_postgres
from workloads import pipeline

COLUMNS = "id bigint, customer text, amount numeric, placed timestamp, note text"


def orders(count: int) -> Iterator[str]:
    dice = random.Random(1)
    yield "id,customer,amount,placed,note\n"
    for number in range(count):
        placed = f"2024-{dice.randint(1, 12):02}-{dice.randint(1, 28):02} 12:{dice.randrange(60):02}:00"
        note = dice.choice(["gift", '"leave at the door, please"', "express delivery", "none"])
        yield f"{number},customer-{dice.randrange(50_000)},{dice.randrange(100_000) / 100},{placed},{note}\n"


def csv_into(source: Path, out: Json) -> Json:
    return pipeline({"type": "file", "path": str(source), "format": "csv"}, out=out)


def time_sink(bench: Bench, label: str, source: Path, count: int, out: Json, check: Callable[[Run], bool]) -> Figures:
    return bench.throughput(label, csv_into(source, out), count, "rows", check)


def time_files(bench: Bench, source: Path, count: int) -> None:
    for layout in ("lines", "csv", "jsonl"):
        out = {"type": "file", "path": "out", "format": layout}
        time_sink(bench, f"file, {layout}", source, count, out, all_acked(count))
    time_sink(bench, "stdout, jsonl", source, count, {"type": "stdout"}, lambda run: run.stdout.count("\n") == count)


def beside(
    bench: Bench, label: str, source: Path, count: int, out: Json, tool: list[str], rows: Callable[[Cluster], int]
) -> None:
    """`rows` counts what has arrived, and clears it away."""

    def trial(cluster: Cluster, ours: bool) -> Figures:
        with stopwatch(count, "rows") as figures:
            if ours:
                cluster.run(csv_into(source, out))
            else:
                subprocess.run(tool, cwd=cluster.folder, stdout=subprocess.DEVNULL, check=True)
        assert rows(cluster) == count
        return figures

    bench.duel(label, Path(tool[0]).name, trial)


def time_sqlite(bench: Bench, source: Path, count: int) -> None:
    def rows(cluster: Cluster) -> int:
        return int(subprocess.check_output(["sqlite3", "out.db", "SELECT count(*) FROM t"], cwd=cluster.folder))

    out = {"type": "sqlite", "path": "out.db", "table": "t"}
    beside(bench, "sqlite", source, count, out, ["sqlite3", "out.db", f".import --csv '{source}' t"], rows)


def time_postgres(bench: Bench, source: Path, count: int, server: Postgres) -> None:
    def rows(_: object) -> int:
        found = server.count("t")
        server.execute("TRUNCATE t; CHECKPOINT")
        return found

    server.execute(f"CREATE TABLE t ({COLUMNS})")
    out = {"type": "postgres", "url": server.url, "table": "t"}
    beside(bench, "postgres", source, count, out, server.psql(f"\\copy t FROM '{source}' CSV HEADER"), rows)
    server.execute("ALTER TABLE t ADD PRIMARY KEY (id)")
    time_sink(bench, "postgres, upsert", source, count, out | {"key": ["id"]}, lambda run: rows(run) == count)


class Receiver(socketserver.StreamRequestHandler):
    """As little of HTTP as will do, so that the client is what is timed."""

    rows = 0

    def handle(self) -> None:
        length = 0
        for line in self.rfile:
            if line.startswith(b"Content-Length:"):
                length = int(line[15:])
            elif line == b"\r\n":
                Receiver.rows += self.rfile.read(length).count(b"\n")
                self.wfile.write(b"HTTP/1.1 204 No Content\r\n\r\n")


@contextlib.contextmanager
def running_receiver() -> Iterator[str]:
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Receiver) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/"
        finally:
            server.shutdown()


def curl_script(source: Path, batch: int, url: str) -> Iterator[str]:
    """The requests that the sink makes, with their bodies ready."""
    with source.open() as file:
        lines = [json.dumps(row, separators=(",", ":")) + "\n" for row in csv.DictReader(file)]
    for first in range(0, len(lines), batch):
        yield "next\n" if first else ""
        yield f'url = "{url}"\nheader = "Idempotency-Key: {first}"\nheader = "Expect:"\n'
        yield f"data-binary = {json.dumps(''.join(lines[first : first + batch]))}\n"


def time_http(bench: Bench, count: int, batch: int) -> None:
    def rows(_: Cluster) -> int:
        found, Receiver.rows = Receiver.rows, 0
        return found

    source = bench.cached(f"orders-{count}.csv", lambda: orders(count))
    with running_receiver() as url, tempfile.NamedTemporaryFile("w") as script:
        script.writelines(curl_script(source, batch, url))
        script.flush()
        out = {"type": "http", "url": url, "format": "jsonl"} | ({"batch": batch} if batch > 1 else {})
        beside(bench, f"http, {batch} a request", source, count, out, ["curl", "-sS", "-K", script.name], rows)


def run(bench: Bench) -> None:
    count = bench.scale(2_000_000, quick=50_000)
    source = bench.cached(f"orders-{count}.csv", lambda: orders(count))
    time_files(bench, source, count)
    time_sqlite(bench, source, count)
    with running_postgres(durable=True) as server:
        time_postgres(bench, source, count, server)
    time_http(bench, bench.scale(20_000, quick=500), batch=1)
    time_http(bench, count, batch=500)
