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

from harness import Json, Run
from measure import Bench, Figures, all_acked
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


def time_sink(bench: Bench, label: str, source: Path, count: int, out: Json, check: Callable[[Run], bool]) -> Figures:
    topology = pipeline({"type": "file", "path": str(source), "format": "csv"}, out=out)
    return bench.throughput(label, topology, count, "rows", check)


def time_files(bench: Bench, source: Path, count: int) -> None:
    for layout in ("lines", "csv", "jsonl"):
        out = {"type": "file", "path": "out", "format": layout}
        time_sink(bench, f"file, {layout}", source, count, out, all_acked(count))
    time_sink(bench, "stdout, jsonl", source, count, {"type": "stdout"}, lambda run: run.stdout.count("\n") == count)


def time_sqlite(bench: Bench, source: Path, count: int) -> None:
    def has_all(run: Run) -> bool:
        command = ["sqlite3", "out.db", "SELECT count(*) FROM t"]
        return int(subprocess.check_output(command, cwd=run.cluster.folder)) == count

    ours = time_sink(bench, "sqlite", source, count, {"type": "sqlite", "path": "out.db", "table": "t"}, has_all)
    command = ["sqlite3", "out.db", f".import --csv '{source}' t", "SELECT max(rowid) FROM t"]
    theirs = bench.command("sqlite3 .import", command, count, "rows", lambda output: int(output) == count)
    bench.ratio("sqlite against .import", ours, theirs)


def time_postgres(bench: Bench, source: Path, count: int, server: Postgres) -> None:
    def had_all(_: object) -> bool:
        found = server.count("t")
        server.execute("TRUNCATE t; CHECKPOINT")
        return found == count

    server.execute(f"CREATE TABLE t ({COLUMNS})")
    out = {"type": "postgres", "url": server.url, "table": "t"}
    ours = time_sink(bench, "postgres", source, count, out, had_all)
    theirs = bench.command("psql COPY", server.psql(f"\\copy t FROM '{source}' CSV HEADER"), count, "rows", had_all)
    bench.ratio("postgres against COPY", ours, theirs)
    server.execute("ALTER TABLE t ADD PRIMARY KEY (id)")
    time_sink(bench, "postgres, upsert", source, count, out | {"key": ["id"]}, had_all)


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
    def had_all(_: object) -> bool:
        found, Receiver.rows = Receiver.rows, 0
        return found == count

    source = bench.cached(f"orders-{count}.csv", lambda: orders(count))
    with running_receiver() as url, tempfile.NamedTemporaryFile("w") as script:
        script.writelines(curl_script(source, batch, url))
        script.flush()
        out = {"type": "http", "url": url, "format": "jsonl"} | ({"batch": batch} if batch > 1 else {})
        ours = time_sink(bench, f"http, {batch} a request", source, count, out, had_all)
        theirs = bench.command("curl, on one connection", ["curl", "-sS", "-K", script.name], count, "rows", had_all)
    bench.ratio("http against curl", ours, theirs)


def run(bench: Bench) -> None:
    count = bench.scale(2_000_000, quick=50_000)
    source = bench.cached(f"orders-{count}.csv", lambda: orders(count))
    time_files(bench, source, count)
    time_sqlite(bench, source, count)
    with running_postgres(durable=True) as server:
        time_postgres(bench, source, count, server)
    time_http(bench, bench.scale(20_000, quick=500), batch=1)
    time_http(bench, count, batch=500)
