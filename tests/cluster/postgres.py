"""A real PostgreSQL server on loopback. With `pytest_plugins = ["postgres"]`, a test gets an empty database in it."""

import contextlib
import functools
import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from harness import PATIENCE, free_port, json_lines, wait_until


@functools.cache
def program(name: str) -> Path:
    """Debian keeps the server's programs off the PATH."""
    debians = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return debians[-1] if debians else Path(shutil.which(name) or name)


class Postgres:
    password = "correct-horse-battery"

    def __init__(self, folder: Path, durable: bool) -> None:
        self.port = free_port()
        self.database = "postgres"
        self._folder = folder
        self._durable = durable
        self._names = (f"test{number}" for number in itertools.count())
        self._server: subprocess.Popen[bytes] | None = None
        # The server refuses to run as root.
        self._as_owner: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
            self._as_owner |= {"user": "postgres", "group": "postgres", "extra_groups": []}
        (folder / "password").write_text(self.password)
        (folder / "password").chmod(0o644)
        options = ["--username=tester", "--pwfile=password", "--auth=password", "--encoding=UTF8", "--no-locale"]
        initdb = [str(program("initdb")), "--no-sync", *options, "data"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, **self._as_owner)

    @property
    def url(self) -> str:
        return f"postgresql://tester:{self.password}@127.0.0.1:{self.port}/{self.database}"

    def start(self) -> None:
        """Returns once it takes connections. Does nothing if it is up."""
        if self._server:
            return
        options = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", *([] if self._durable else ["-F"])]
        with (self._folder / "log").open("a") as log:
            server = self._server = subprocess.Popen([str(program("postgres")), *options], stderr=log, **self._as_owner)

        def is_ready() -> bool:
            assert server.poll() is None, (self._folder / "log").read_text()
            return subprocess.call([program("pg_isready"), "--quiet", "--dbname", self.url]) == 0

        wait_until(is_ready, "PostgreSQL to start")

    def stop(self) -> None:
        """As in a crash: there is no goodbye, and the next start recovers from the log."""
        if self._server:
            self._server.send_signal(signal.SIGQUIT)
            self._server.wait(PATIENCE)
            self._server = None

    def use_new_database(self) -> None:
        name = next(self._names)
        self.execute(f"CREATE DATABASE {name} STRATEGY file_copy")
        self.database = name

    def psql(self, sql: str) -> list[str]:
        """The command line that runs it."""
        return [str(program("psql")), "-XqAt", "--dbname", self.url, "--command", sql]

    def execute(self, sql: str) -> str:
        return subprocess.check_output(self.psql(sql), text=True)

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        """The rows of a SELECT, with each value as JSON has it."""
        # An anonymous row names its columns f1, f2..., so that two of one name both come through.
        listing = self.execute(f"SELECT row_to_json(ROW(found.*)) FROM ({sql}) found")
        return [tuple(row.values()) for row in json_lines(listing)]

    def count(self, table: str) -> int:
        """0 while there is no such table."""
        exists = self.query(f"SELECT to_regclass('{table}') IS NOT NULL")[0][0]
        return int(self.query(f"SELECT count(*) FROM {table}")[0][0]) if exists else 0


@contextlib.contextmanager
def running_postgres(durable: bool = False) -> Iterator[Postgres]:
    """Unless `durable`, the server does not sync, which only a power cut could show."""
    with tempfile.TemporaryDirectory(prefix="stormlite-postgres-", dir="/var/tmp") as folder:
        server = Postgres(Path(folder), durable)
        try:
            server.start()
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="session")
def postgres_server() -> Iterator[Postgres]:
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server: Postgres) -> Postgres:
    postgres_server.start()
    postgres_server.use_new_database()
    return postgres_server
