"""A real Redis server on loopback, with a password."""

import contextlib
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from redis import Redis as Client
from redis.backoff import NoBackoff
from redis.exceptions import ConnectionError as NotConnected
from redis.retry import Retry

from harness import PATIENCE, Json, free_port, wait_until

PASSWORD = "velvet-comet-harbour"


class Redis:
    def __init__(self, folder: Path, durable: bool) -> None:
        self.port = free_port()
        self.url = f"redis://:{PASSWORD}@127.0.0.1:{self.port}"
        self.socket = folder / "socket"
        self.client: Any = Client(
            "127.0.0.1", self.port, password=PASSWORD, protocol=2, socket_timeout=PATIENCE, retry=Retry(NoBackoff(), 0)
        )
        self._argv = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--requirepass", PASSWORD]
        self._argv += ["--dir", str(folder), "--unixsocket", str(self.socket), "--logfile", "log", "--save", ""]
        # With Redis's usual "everysec" it answers before it has written, whenever the disk is slow.
        self._argv += ["--appendonly", "yes" if durable else "no", "--appendfsync", "always"]
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Returns once it serves."""
        process = self.process = subprocess.Popen(self._argv)

        def answers() -> bool:
            assert process.poll() is None, "Redis has ended"
            with contextlib.suppress(NotConnected):
                return bool(self.client.ping())
            return False

        wait_until(answers, "Redis to start")

    def stop(self) -> None:
        """As in a crash."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.client.connection_pool.disconnect()

    def add(self, stream: str, entries: Iterable[Json]) -> list[str]:
        """Returns their ids."""
        pipeline = self.client.pipeline(transaction=False)
        for entry in entries:
            pipeline.xadd(stream, entry)
        return [entry_id.decode() for entry_id in pipeline.execute()]

    def entries(self, stream: str) -> list[dict[bytes, bytes]]:
        return [fields for _, fields in self.client.xrange(stream)]

    def pending(self, stream: str, group: str) -> int:
        return int(self.client.xpending(stream, group)["pending"])


@contextlib.contextmanager
def running_redis(durable: bool = True) -> Iterator[Redis]:
    """If `durable`, it keeps its data when it is killed."""
    with tempfile.TemporaryDirectory(prefix="stormlite-redis-") as folder:
        server = Redis(Path(folder), durable)
        try:
            server.start()
            yield server
        finally:
            server.stop()
