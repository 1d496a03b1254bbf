"""Drives the real binary as a user would. The cluster tests, the chaos run and the benchmarks share it.

def test_every_message_is_acked(cluster):
    run = cluster.submit({"spouts": {"numbers": {"type": "sequence", "limit": 100}},
                          "bolts": {"sink": {"type": "discard", "inputs": ["numbers"]}}})
    assert run.wait()["messages"]["acked"] == 100
"""

import contextlib
import itertools
import json
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import psutil

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("STORMLITE_BINARY", ROOT / "build/stormlite")).resolve()
# How long anything may take before it counts as stuck. Generous, because the machine may be busy.
PATIENCE = float(os.environ.get("STORMLITE_TEST_PATIENCE", "60"))
# A sanitizer's build is slower, and most of its memory is the sanitizer's.
SANITIZED = "ASAN_OPTIONS" in os.environ
LIVE_STATES = ("starting", "running", "paused", "draining")

Json = dict[str, Any]
Topology = Json | Path
T = TypeVar("T")
# Each of the processes that run tests side by side has a range of its own.
_ports = itertools.count(10_000 + os.getpid() % 100 * 200)


def wait_until(condition: Callable[[], T | None], what: str = "a condition", timeout: float = PATIENCE) -> T:
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up after {timeout:g} s of waiting for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def free_port() -> int:
    """Below those that the kernel hands out, one of which any other socket could take before the server binds it."""
    while True:
        port = next(_ports)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def send_signal(pid: int, number: int = signal.SIGKILL) -> bool:
    """Returns whether the process was still there."""
    try:
        os.kill(pid, number)
    except ProcessLookupError:
        return False
    return True


def json_lines(text: str) -> list[Json]:
    """The objects of every whole line, so that a file can be read while it grows."""
    return [json.loads(line) for line in text.split("\n")[:-1]]


class Cluster:
    """A working folder with a STORMLITE_HOME of its own, and all the processes that use it."""

    def __init__(self, folder: Path, patience: float = PATIENCE) -> None:
        self.folder = folder
        self.home = folder / "home"
        self.env = os.environ | {"STORMLITE_HOME": str(self.home)}
        self.patience = patience
        self._began = time.time()
        self._started: list[subprocess.Popen[Any]] = []

    def write(self, name: str, content: str | bytes) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def read(self, name: str) -> str:
        """The file's text with its line ends untouched; empty if there is no such file yet."""
        path = self.folder / name
        return path.read_bytes().decode() if path.exists() else ""

    def rows(self, name: str) -> list[Json]:
        return json_lines(self.read(name))

    def topology(self, topology: Topology) -> Path:
        """Writes a dict to NAME.topology.json, with "test" as the default name. A path is left as it is."""
        if isinstance(topology, Path):
            return topology
        named = {"name": "test"} | topology
        return self.write(f"{named['name']}.topology.json", json.dumps(named, indent=2))

    def start(self, *arguments: object, **options: Any) -> subprocess.Popen[Any]:
        """Starts `stormlite ARGUMENTS` in a process group of its own. A dict stands for its topology file.

        The options are Popen's. By default there is no input, and stdout and stderr are pipes of text.
        """
        words = [str(self.topology(word) if isinstance(word, dict) else word) for word in arguments]
        defaults: Json = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        defaults |= {"text": True, "cwd": self.folder, "env": self.env, "start_new_session": True}
        process = subprocess.Popen([BINARY, *words], **(defaults | options))
        self._started = [earlier for earlier in self._started if earlier.poll() is None] + [process]
        return process

    def cli(
        self, *arguments: object, expect: int | None = 0, input: str | bytes | None = None, **options: Any
    ) -> subprocess.CompletedProcess[Any]:
        """Runs a command to its end, and checks its exit code unless `expect` is None."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        process = self.start(*arguments, **options)
        stdout, stderr = process.communicate(input, timeout=self.patience)
        assert expect in (None, process.returncode), f"{process.args!r} gave {process.returncode}:\n{stderr}"
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def run(self, topology: Topology, *arguments: object, **options: Any) -> "Run":
        """`stormlite run`, to its end. The options are those of cli()."""
        return self._launch("run", topology, arguments, options)

    def submit(self, topology: Topology, *arguments: object, **options: Any) -> "Run":
        return self._launch("submit", topology, arguments, options)

    def _launch(self, verb: str, topology: Topology, arguments: tuple[object, ...], options: Json) -> "Run":
        if "--name" in arguments:
            name = str(arguments[arguments.index("--name") + 1])
        else:
            name = topology.get("name", "test") if isinstance(topology, dict) else "test"
            # A file's own name is not parsed out of it, since it may hold comments.
            arguments += ("--name", name) if isinstance(topology, Path) else ()
        result = self.cli(verb, topology, *arguments, **options)
        return Run(self, name, result.stdout, result.stderr)

    def processes(self) -> list[psutil.Process]:
        """Everything alive that descends from this cluster's commands, also if its parent has gone."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                is_recent = process.create_time() > self._began - 2
                if is_recent and process.environ().get("STORMLITE_HOME") == str(self.home):
                    found.append(process)
        return [process for process in found if process.pid != os.getpid()]

    def wait_for_no_processes(self) -> None:
        wait_until(lambda: not self.processes(), "every process to end", min(self.patience, 20))

    def close(self) -> None:
        """Kills the commands and supervisors that still run, and fails if anything outlives them."""
        for command in self._started:
            command.kill()
            command.wait()
        statuses = [json.loads(path.read_text()) for path in self.home.glob("*/status.json")]
        supervisors = {status["supervisor_pid"] for status in statuses if status["state"] in LIVE_STATES}
        for process in self.processes():
            if process.pid in supervisors:
                send_signal(process.pid)
        try:
            self.wait_for_no_processes()
        except AssertionError:
            orphans = self.processes()
            description = repr(orphans)
            for orphan in orphans:
                send_signal(orphan.pid)
            raise AssertionError(f"orphans were left: {description}") from None


@dataclass
class Run:
    """A topology, running or ended, with what `run` or `submit` printed."""

    cluster: Cluster
    name: str = "test"
    stdout: str = ""
    stderr: str = ""

    def status(self) -> Json:
        status: Json = json.loads(self.cluster.cli("status", self.name, "--json").stdout)
        return status

    def messages(self) -> dict[str, int]:
        return dict(self.status()["messages"])

    def component(self, name: str) -> Json:
        return dict(next(component for component in self.status()["components"] if component["name"] == name))

    def worker(self, task: str) -> Json:
        return dict(next(worker for worker in self.status()["workers"] if task in worker["tasks"]))

    def pid_of(self, task: str) -> int:
        return int(wait_until(lambda: self.worker(task)["pid"], f"the worker of {task} to be up"))

    def events(self, kind: str | None = None) -> list[Json]:
        return [event for event in self._listing("events") if kind in (None, event["kind"])]

    def logs(self) -> str:
        return "\n".join(line["text"] for line in self._listing("logs"))

    def dead_letters(self) -> list[Json]:
        return self._listing("dead-letters")

    def _listing(self, verb: str) -> list[Json]:
        return json_lines(self.cluster.cli(verb, self.name, "--json").stdout)

    def until(self, condition: Callable[[Json], object], what: str = "a status") -> Json:
        """Returns the first status that meets the condition. Fails at once if the topology ends without one."""

        def matching_status() -> Json | None:
            status = self.status()
            if condition(status):
                return status
            assert status["state"] in LIVE_STATES, f"it ended while we waited for {what}: {status}"
            return None

        return wait_until(matching_status, what, self.cluster.patience)

    def until_acked(self, count: int) -> Json:
        return self.until(lambda status: status["messages"]["acked"] >= count, f"{count} acks")

    def until_more_acked(self, count: int = 1) -> Json:
        return self.until_acked(self.messages()["acked"] + count)

    def until_checkpoint(self) -> Json:
        """Waits for a checkpoint later than the present one."""
        last = self.status()["checkpoint"]["id"]
        return self.until(lambda status: status["checkpoint"]["id"] > last, "a checkpoint")

    def until_event(self, kind: str) -> Json:
        return wait_until(lambda: self.events(kind), f"an event of kind {kind}", self.cluster.patience)[0]

    def wait(self, expect: int | None = 0) -> Json:
        """Waits for the end, checks the exit code, and returns the last status."""
        self.cluster.cli("wait", self.name, expect=expect)
        return self.status()

    def stop(self, *arguments: str) -> Json:
        self.cluster.cli("stop", self.name, *arguments)
        return self.wait(expect=None)

    def kill(self, task: str) -> Json:
        """`kill-worker`. Returns the status once another process has taken its place."""
        pid = self.pid_of(task)
        self.cluster.cli("kill-worker", self.name, task)
        return self.until_replaced(task, pid)

    def until_replaced(self, task: str, pid: int) -> Json:
        return self.until(
            lambda status: any(task in each["tasks"] and each["pid"] not in (None, pid) for each in status["workers"]),
            f"a new worker for {task}",
        )

    def kill_supervisor(self, workers_too: bool = False) -> None:
        """SIGKILL. Returns once the supervisor and its workers have gone, so that the name is free."""
        supervisor = psutil.Process(int(self.status()["supervisor_pid"]))
        workers = [worker.pid for worker in supervisor.children(recursive=True)]
        for pid in [supervisor.pid, *(workers if workers_too else [])]:
            send_signal(pid)
        wait_until(lambda: not any(map(is_alive, [supervisor.pid, *workers])), "the workers to follow the supervisor")
