"""The Redis sink and spout beside redis-cli --pipe, with entries of one 100-byte field."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from harness import Cluster
from measure import Bench, Figures, stopwatch
from redis_server import PASSWORD, running_redis
from workloads import pipeline

PAGE = 1000


def command(*words: object) -> str:
    return f"*{len(words)}\r\n" + "".join(f"${len(str(word))}\r\n{word}\r\n" for word in words)


def reading_script(count: int) -> Iterator[str]:
    """What a consumer would send if it knew the ids beforehand."""
    yield command("XGROUP", "CREATE", "s", "g", 0)
    for start in range(0, count, PAGE):
        yield command("XREADGROUP", "GROUP", "g", "c", "COUNT", PAGE, "STREAMS", "s", ">")
        yield command("XACK", "s", "g", *map(entry_id, range(start, start + PAGE)))


def entry_id(n: int) -> str:
    return f"{1_700_000_000_000 + n // 500}-{n % 500}"


def run(bench: Bench) -> None:
    count = bench.scale(3_000_000, quick=500_000)
    lines = bench.cached(f"records-{count}.txt", lambda: (f"{n:0100}\n" for n in range(count)))
    adding = bench.cached(
        f"xadd-{count}.resp", lambda: (command("XADD", "s", "*", "line", f"{n:0100}") for n in range(count))
    )
    filling = bench.cached(
        f"xadd-ids-{count}.resp", lambda: (command("XADD", "s", entry_id(n), "line", f"{n:0100}") for n in range(count))
    )
    reading = bench.cached(f"xreadgroup-{count}.resp", lambda: reading_script(count))

    with running_redis(durable=False) as redis:

        def pipe(script: Path) -> None:
            with script.open() as source:
                argv = ["redis-cli", "-h", "127.0.0.1", "-p", str(redis.port), "--pipe"]
                env = os.environ | {"REDISCLI_AUTH": PASSWORD}
                subprocess.run(argv, stdin=source, stdout=subprocess.DEVNULL, env=env, check=True)

        def write(cluster: Cluster, ours: bool) -> Figures:
            redis.client.flushall()
            sink = {"type": "redis", "url": redis.url, "stream": "s"}
            with stopwatch(count, "entries") as figures:
                if ours:
                    cluster.run(pipeline({"type": "file", "path": str(lines)}, out=sink))
                else:
                    pipe(adding)
            assert redis.client.xlen("s") == count
            return figures

        def read(cluster: Cluster, ours: bool) -> Figures:
            redis.client.xgroup_destroy("s", "g")
            spout = {"type": "redis", "url": redis.url, "stream": "s", "group": "g", "outputs": ["line"]}
            with stopwatch(count, "entries") as figures:
                if ours:
                    cluster.run(pipeline(spout, out={"type": "discard"}), "--limit", count)
                else:
                    pipe(reading)
            (group,) = redis.client.xinfo_groups("s")
            assert (group["entries-read"], group["pending"]) == (count, 0)
            return figures

        bench.duel("the sink", "redis-cli, XADD", write)
        redis.client.flushall()
        pipe(filling)
        bench.duel("the spout", "redis-cli, XREADGROUP and XACK", read)
