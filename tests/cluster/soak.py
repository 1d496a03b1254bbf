"""Runs the access-log example while its log rotates and its processes are killed and frozen. The table must then be
exact, and memory, descriptors and disk use flat.

A process that is killed takes its leaks with it. So in the first third any process may be killed, in the second only
workers, and in the last none. Rotations and SIGSTOPs go on throughout.
"""

import argparse
import contextlib
import random
import shutil
import signal
import sqlite3
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import psutil

from access_log import AccessLog, Row
from harness import ROOT, Cluster, Run, send_signal, wait_until

LINES_A_SECOND = 1000
SAMPLES = 360
# What a figure may gain between the second quarter of its samples and the last, on top of 5%.
ALLOWED_GAIN = {"KiB of memory": 512, "descriptors": 2, "KiB on disk": 1024}
# These grow to a limit of their own, and are then rotated.
DIARIES = ("events.jsonl", "logs.jsonl")
DIARY_LIMIT = 5 * 2**20


def levels(samples: list[int]) -> tuple[float, float]:
    """The medians of the second quarter and of the last. The first is for warming up."""
    quarter = len(samples) // 4
    return statistics.median(samples[quarter : 2 * quarter]), statistics.median(samples[-quarter:])


def is_flat(samples: list[int], unit: str) -> bool:
    early, late = levels(samples)
    return late <= early * 1.05 + ALLOWED_GAIN[unit]


def descriptors_of(process: psutil.Process) -> list[str]:
    return [str(link.readlink()) for link in Path(f"/proc/{process.pid}/fd").iterdir()]


class Soak:
    def __init__(self, cluster: Cluster, seconds: float, dice: random.Random) -> None:
        self.cluster, self.seconds, self.dice = cluster, seconds, dice
        self.log = AccessLog(cluster.folder / "logs/access.log", dice)
        self.done: Counter[str] = Counter()
        # By process id, or 0 for the folder, and then by unit.
        self.samples: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        self.frozen: dict[psutil.Process, float] = {}
        self.run = self.submit()

    def submit(self) -> Run:
        settings = ("--set", f"log={self.log.path}", "--set", "database=rates.db")
        run = self.cluster.submit(ROOT / "topologies/error_rates.json", *settings)
        self.supervisor = psutil.Process(run.status()["supervisor_pid"])
        return run

    def processes(self) -> list[psutil.Process]:
        assert self.supervisor.is_running(), f"the supervisor has ended: {self.run.status()}"
        return [self.supervisor, *self.supervisor.children()]

    def kill(self, supervisor_too: bool) -> None:
        victim = self.dice.choice(self.processes())
        if victim != self.supervisor:
            self.done["worker kills"] += send_signal(victim.pid)
        elif supervisor_too:
            self.thaw(until=float("inf"))
            self.run.kill_supervisor()
            self.done["supervisor kills"] += 1
            self.submit()

    def freeze(self, now: float, for_long: bool) -> None:
        victim = self.dice.choice(self.processes())
        # In the full run, a long one can outlast message_timeout and hang_timeout.
        self.frozen[victim] = now + self.dice.uniform(0, self.seconds / 24 if for_long else min(3, self.seconds / 60))
        self.done["SIGSTOPs"] += send_signal(victim.pid, signal.SIGSTOP)

    def thaw(self, until: float) -> None:
        for victim in [victim for victim, end in self.frozen.items() if end <= until]:
            del self.frozen[victim]
            with contextlib.suppress(psutil.NoSuchProcess):
                victim.resume()

    def is_a_log(self, name: str) -> bool:
        return name.startswith(str(self.log.path.resolve()))

    def check_rotated_logs_get_closed(self) -> None:
        """Each stays open for some seconds, so their number follows the dice and is left out of the samples."""
        spout = psutil.Process(self.run.pid_of("lines:0"))

        def only_the_live_log_is_open() -> bool:
            with contextlib.suppress(FileNotFoundError):
                return [*filter(self.is_a_log, descriptors_of(spout))] == [str(self.log.path.resolve())]
            return False

        wait_until(only_the_live_log_is_open, "the rotated logs to be closed")

    def sample(self) -> None:
        for process in self.processes():
            with contextlib.suppress(psutil.NoSuchProcess, FileNotFoundError, PermissionError, ProcessLookupError):
                memory = process.memory_info()
                self.samples[process.pid]["KiB of memory"].append((memory.rss - memory.shared) // 1024)
                others = [name for name in descriptors_of(process) if not self.is_a_log(name)]
                self.samples[process.pid]["descriptors"].append(len(others))
        size = 0
        for path in self.cluster.home.rglob("*"):
            with contextlib.suppress(FileNotFoundError):
                if path.name.startswith(DIARIES):
                    assert path.stat().st_size < DIARY_LIMIT, path
                else:
                    size += path.stat().st_size
        self.samples[0]["KiB on disk"].append(size // 1024)

    def play(self) -> None:
        # Seconds between two of a kind, on average.
        means = {"rotate": min(6, self.seconds / 30), "kill": min(3, self.seconds / 60)}
        means |= {"freeze": min(5, self.seconds / 40), "sample": self.seconds / SAMPLES}
        due = dict(means)
        began = time.monotonic()
        while (now := time.monotonic() - began) < self.seconds:
            self.log.write(int(now * LINES_A_SECOND) - self.log.lines)
            self.thaw(until=now)
            third = int(3 * now / self.seconds)
            for action in [action for action, moment in due.items() if moment <= now]:
                due[action] = now + means[action] * self.dice.uniform(0.2, 1.8)
                if action == "rotate":
                    self.done[f"rotations by {self.log.rotate()}"] += 1
                elif action == "sample":
                    self.sample()
                elif action == "freeze":
                    self.freeze(now, for_long=third == 1 and now < self.seconds * 0.6 and self.dice.random() < 0.1)
                elif third < 2:
                    self.kill(supervisor_too=third == 0)
            time.sleep(0.05)
        self.thaw(until=float("inf"))

    def table(self) -> list[Row]:
        with contextlib.closing(sqlite3.connect(self.cluster.folder / "rates.db", timeout=60)) as database:
            return database.execute("select window_start, path, requests, errors from error_rates").fetchall()

    def check_results(self) -> None:
        expected = self.log.finish()
        status = self.run.until_acked(self.log.lines)
        assert status["dead_letters"] == 0, self.run.dead_letters()[:3]
        assert status["messages"]["acked"] == self.log.lines, f"{self.log.lines} lines were written: {status}"
        last_minute = max(expected)[0]
        wait_until(lambda: max(self.table(), default=("",))[0] >= last_minute, "the last window")
        self.check_rotated_logs_get_closed()
        self.run.stop()
        found = Counter(row for row in self.table() if row[0] <= last_minute)
        missing, extra = Counter(expected) - found, found - Counter(expected)
        assert not missing and not extra, f"missing {sorted(missing)[:5]}, extra {sorted(extra)[:5]}"
        print(f"All {len(expected)} rows from {self.log.lines} lines are exact.")

    def growing_figures(self) -> list[str]:
        names = {0: "the run's folder", self.supervisor.pid: "supervisor"}
        names |= {worker["pid"]: ",".join(worker["tasks"]) for worker in self.run.status()["workers"]}
        growing = []
        for pid, name in names.items():
            assert self.samples[pid], f"{name} was restarted with no kill"
            for unit, samples in self.samples[pid].items():
                early, late = levels(samples)
                print(line := f"{name}: from {early:g} to {late:g} {unit}, in {len(samples)} samples")
                growing += [] if is_flat(samples, unit) else [line]
        return growing


def soak(folder: Path, seconds: float, seed: int) -> tuple[Counter[str], list[str]]:
    """Checks the results. Returns what it did, and the figures that are not flat."""
    print(f"Seed {seed}. If it goes wrong, its files are kept in {folder}", flush=True)
    with contextlib.closing(Cluster(folder)) as cluster:
        trial = Soak(cluster, seconds, random.Random(seed))
        trial.play()
        growing = trial.growing_figures()
        trial.check_results()
    return trial.done, growing


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30, help="how long (default: 30)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="repeats inputs and choices")
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="stormlite-soak-"))
    done, growing = soak(folder, arguments.minutes * 60, arguments.seed)
    print("It came through", ", ".join(f"{count} {what}" for what, count in sorted(done.items())))
    if growing:
        raise SystemExit("\n  ".join(["These are not flat:", *growing]))
    shutil.rmtree(folder)
    print("Memory, descriptors and disk use are flat.")


if __name__ == "__main__":
    main()
