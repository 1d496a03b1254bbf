"""The file, stdin, tcp and http spouts into a discard bolt, each beside a plain tool on the same bytes."""

import os
import selectors
import socket
import subprocess
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench_json import requests, web_log
from harness import Cluster, Json, free_port, wait_until
from measure import Bench, Entrant, Figures, all_acked, stopwatch
from workloads import pipeline


def discarded(spout: Json) -> Json:
    return pipeline(spout, sink={"type": "discard"})


def time_file(bench: Bench, label: str, path: Path, count: int, **options: object) -> Figures:
    topology = discarded({"type": "file", "path": str(path)} | options)
    return bench.throughput(label, topology, count, "records", all_acked(count))


def time_tool(bench: Bench, label: str, script: str, path: Path, count: int) -> Figures:
    """The script gets the path as $0, and prints the number of records."""
    return bench.command(label, ["sh", "-c", script, path], count, "records", lambda said: int(said) == count)


def table(bench: Bench, count: int, quote: str) -> Path:
    def rows() -> Iterator[str]:
        yield "id,time,path,status,note\n"
        for number, (time, path, status) in enumerate(requests(count)):
            yield f"{number:08},{time},{path},{status},{quote}left at the door{quote}\n"

    return bench.cached(f"requests-{count}{'-quoted' if quote else ''}.csv", rows)


def beside_tool(bench: Bench, workload: str, path: Path, count: int, tool: str, script: str, **options: Any) -> None:
    ours = partial(time_file, path=path, count=count, **options)
    bench.race(workload, {"stormlite": ours, tool: partial(time_tool, script=script, path=path, count=count)})


def files(bench: Bench, text: Path, lines: int) -> None:
    beside_tool(bench, "lines", text, lines, "mawk", "mawk 'END { print NR }' \"$0\"")
    packed = text.with_suffix(".gz")
    if not packed.exists():
        packed.write_bytes(subprocess.check_output(["gzip", "-1", "--stdout", text]))
    beside_tool(bench, "gzip", packed, lines, "zcat", 'zcat "$0" | wc -l')

    log, count, _ = web_log(bench)
    for tasks in (1, 2):
        label = f"file: 3 fields of 200-byte JSON, parallelism {tasks}"
        time_file(bench, label, log, count, format="jsonl", outputs=["ts", "path", "status"], parallelism=tasks)

    count = bench.scale(2_000_000, quick=50_000)
    for label, quote in (("CSV", ""), ("CSV with quotes", '"')):
        path = table(bench, count, quote)
        time_file(bench, f"file: {label}, parallelism 2", path, count, format="csv", parallelism=2)
        script = "sqlite3 :memory: \".import --csv '$0' t\" 'select count(*) from t'"
        beside_tool(bench, label, path, count, "sqlite3, into memory", script, format="csv")


def standard_input(bench: Bench, text: Path, lines: int) -> None:
    def trial(cluster: Cluster) -> Figures:
        with stopwatch(lines, "records") as figures, subprocess.Popen(["cat", text], stdout=subprocess.PIPE) as cat:
            run = cluster.run(discarded({"type": "stdin"}), stdin=cat.stdout)
        assert all_acked(lines)(run)
        return figures

    tee = partial(time_tool, script='cat "$0" | tee kept | wc -l', path=text, count=lines)
    bench.race("stdin", {"stormlite": partial(Bench.measure, trial=trial), "tee to a file": tee})


def time_listener(bench: Bench, label: str, kind: str, count: int, send: Callable[[int], None]) -> Figures:
    def trial(cluster: Cluster) -> Figures:
        port = free_port()
        run = cluster.submit(discarded({"type": kind, "port": port}))
        with stopwatch(count, "records") as figures:
            send(port)
            assert wait_until(lambda: (acked := run.messages()["acked"]) >= count and acked) == count
        run.stop()
        return {"records/s": figures["records/s"]}

    return bench.measure(label, trial)


def post_all(port: int, body: bytes, posts: int, connections: int) -> None:
    """Each connection waits for an answer before its next request."""
    request = b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
    with selectors.DefaultSelector() as waiting:
        for _ in range(connections):
            client = socket.create_connection(("127.0.0.1", port))
            waiting.register(client, selectors.EVENT_READ, client)
            client.sendall(request)
        unsent = posts - connections
        while waiting.get_map():
            for key, _ in waiting.select():
                unsent += {b"204": 0, b"429": 1}[key.data.recv(1024).split()[1]]
                if unsent:
                    unsent -= 1
                    key.data.sendall(request)
                else:
                    waiting.unregister(key.data).data.close()


def time_synced_writes(bench: Bench, label: str, data: bytes, records: int, times: int) -> Figures:
    def trial(cluster: Cluster) -> Figures:
        with (
            (cluster.folder / "kept").open("wb", buffering=0) as file,
            stopwatch(records * times, "records") as figures,
        ):
            for _ in range(times):
                file.write(data)
                os.fdatasync(file.fileno())
        return {"records/s": figures["records/s"]}

    return bench.measure(label, trial)


def over_tcp(bench: Bench, text: Path, lines: int) -> None:
    def stream(port: int) -> None:
        with socket.create_connection(("127.0.0.1", port)) as connection, text.open("rb") as file:
            connection.sendfile(file)
            connection.shutdown(socket.SHUT_WR)
            connection.recv(1)

    def into_cat(cluster: Cluster) -> Figures:
        with socket.create_server(("127.0.0.1", 0)) as server, stopwatch(lines, "records") as figures:
            sender = threading.Thread(target=stream, args=[server.getsockname()[1]])
            sender.start()
            with server.accept()[0] as connection:
                subprocess.run(
                    "cat > kept && sync -d kept", shell=True, stdin=connection.fileno(), cwd=cluster.folder, check=True
                )
            sender.join()
        assert (cluster.folder / "kept").stat().st_size == text.stat().st_size
        return {"records/s": figures["records/s"]}

    entrants: dict[str, Entrant] = {
        "stormlite": partial(time_listener, kind="tcp", count=lines, send=stream),
        "cat to a file": partial(Bench.measure, trial=into_cat),
    }
    bench.race("tcp, until synced", entrants)


def over_http(bench: Bench, batch: int, connections: int, posts: int) -> None:
    body = (b"x" * 99 + b"\n") * batch
    send = partial(post_all, body=body, posts=posts, connections=connections)
    entrants: dict[str, Entrant] = {
        "stormlite": partial(time_listener, kind="http", count=batch * posts, send=send),
        "write and sync": partial(time_synced_writes, data=body, records=batch, times=min(posts, 1000)),
    }
    bench.race(f"http, {batch} a POST, {connections} at once", entrants)


def run(bench: Bench) -> None:
    lines = bench.scale(5_000_000, quick=100_000)
    text, _ = bench.corpus(lines)
    files(bench, text, lines)
    standard_input(bench, text, lines)
    over_tcp(bench, text, lines)
    over_http(bench, batch=1000, connections=4, posts=bench.scale(3000, quick=30))
    over_http(bench, batch=1, connections=64, posts=bench.scale(50_000, quick=500))
