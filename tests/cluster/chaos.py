"""Kills stormlite's processes at random, and checks that the results are those of a faultless run.

Three workloads take turns: a word count, which must equal coreutils'; a copy through three parallel tasks, which must
equal its input byte for byte; and a diamond of committing bolts with one bad record, which must be its one dead letter.
In each, a bolt fails 1% of its tuples after it has emitted them.
"""

import argparse
import contextlib
import math
import os
import random
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import psutil

from harness import LIVE_STATES, Cluster, Json, Run
from workloads import coreutils_counts, counts_in, pipeline, sequence, word_count, zipf_text

LINES = 20_000
# A round must not depend on luck to end, so after this many kills it is left in peace.
MOST_KILLS_A_ROUND = 60
# How often each is chosen. "worker" is any of them: a spout, a bolt, a sink or an acker.
VICTIMS = {"worker": 14, "two workers": 2, "kill-worker": 2, "supervisor": 1, "everything": 1}
SOURCE = {"type": "file", "path": "input.txt", "rate": 10_000}

# A topology, and what checks its results.
Workload = tuple[Json, Callable[[Run], None]]


def counting(cluster: Cluster, settings: Json, fault: Json, dice: random.Random) -> Workload:
    def check(run: Run) -> None:
        run.wait()
        assert counts_in(cluster.folder / "counts.jsonl") == coreutils_counts(cluster.folder / "input.txt")

    return word_count(SOURCE, settings, fault, counters=dice.randint(1, 3)), check


def copying(cluster: Cluster, settings: Json, fault: Json, dice: random.Random) -> Workload:
    def check(run: Run) -> None:
        run.wait()
        assert cluster.read("copy.txt") == cluster.read("input.txt")

    return pipeline(SOURCE, settings, flaky=fault, out={"type": "file", "path": "copy.txt", "format": "lines"}), check


def diamond(cluster: Cluster, settings: Json, fault: Json, dice: random.Random) -> Workload:
    bad = dice.randrange(LINES)
    by_number = {"type": "count", "by": ["n"], "parallelism": 2}
    # Every number is a new key, so each side emits it once, and does so while the input still flows.
    side = by_number | {"type": "dedupe", "within": "1h", "inputs": ["picky"]}
    topology = pipeline(
        sequence(LINES, rate=SOURCE["rate"], parallelism=2),
        settings,
        picky={"type": "fault", "match": str(bad), "reject_rate": 1},
        left=side,
        right=side,
        flaky=fault | {"inputs": ["left", "right"]},
        totals=by_number,
        out={"type": "file", "path": "counts.jsonl"},
    )

    def check(run: Run) -> None:
        run.wait(expect=3)
        assert counts_in(cluster.folder / "counts.jsonl", "n") == {n: 2 for n in range(LINES) if n != bad}
        assert [letter["record"]["n"] for letter in run.dead_letters()] == [bad]

    return topology, check


WORKLOADS = (counting, copying, diamond)


def random_workload(cluster: Cluster, kind: int, dice: random.Random) -> Workload:
    cluster.write("input.txt", "".join(zipf_text(LINES, vocabulary=5_000, seed=dice.randrange(2**31))))
    fault = {"type": "fault", "fail_rate": 0.01, "seed": dice.randrange(2**31), "parallelism": 3}
    # Checkpoints follow one another closely, so that many kills land inside one. With five attempts, the bolt's
    # failures alone would now and then make a dead letter.
    settings = {"checkpoint_interval": "10ms", "max_attempts": 100, "ackers": dice.choice([1, 1, 2])}
    return WORKLOADS[kind](cluster, settings | dice.choice([{}, {}, {"workers": 3}]), fault, dice)


def strike(run: Run, status: Json, victim: str, dice: random.Random) -> bool:
    """Returns whether it hit a live process."""
    if victim == "kill-worker":
        task = dice.choice(dice.choice(status["workers"])["tasks"])
        return run.cluster.cli("kill-worker", run.name, task, expect=None).returncode == 0
    try:
        supervisor = psutil.Process(status["supervisor_pid"])
        if victim in ("supervisor", "everything"):
            run.kill_supervisor(workers_too=victim == "everything")
            return True
        # The kernel's list, unlike the status, has the workers that are only just starting. Each leads a session, which
        # the leak checker of a sanitizer's build does not.
        children = [child for child in supervisor.children() if child.status() != psutil.STATUS_ZOMBIE]
        workers = [child for child in children if os.getsid(child.pid) == child.pid]
        for worker in dice.sample(workers, min(len(workers), 1 if victim == "worker" else 2)):
            worker.kill()
        return bool(workers)
    except (psutil.NoSuchProcess, ProcessLookupError):
        return False


def play_round(cluster: Cluster, kind: int, most_kills: int, dice: random.Random) -> Counter[str]:
    topology, check = random_workload(cluster, kind, dice)
    run = cluster.submit(topology)
    kills: Counter[str] = Counter()
    while True:
        # One kill in three follows the last at once, and so lands in the recovery from it.
        time.sleep(dice.choice([0, 1, 1]) * dice.uniform(0, 0.15))
        status = run.status()
        if status["state"] == "interrupted":
            cluster.submit(topology)
        elif status["state"] not in LIVE_STATES or kills.total() >= most_kills:
            break
        else:
            victim = dice.choices(list(VICTIMS), list(VICTIMS.values()))[0]
            kills[victim] += strike(run, status, victim, dice)
    check(run)
    return kills


def chaos(folder: Path, kills_wanted: int, seed: int) -> Counter[str]:
    print(f"Seed {seed}. A round that goes wrong is kept under {folder}", flush=True)
    kills: Counter[str] = Counter()
    rounds = 0
    while missing := kills_wanted - kills.total():
        kind = rounds % len(WORKLOADS)
        rounds += 1
        most_kills = min(MOST_KILLS_A_ROUND, missing, math.ceil(kills_wanted / len(WORKLOADS)))
        with contextlib.closing(Cluster(folder / f"round-{rounds}")) as cluster:
            kills += play_round(cluster, kind, most_kills, random.Random(f"{seed}/{rounds}"))
        shutil.rmtree(cluster.folder)
        print(f"Round {rounds}: {WORKLOADS[kind].__name__} is exact; {kills.total()} kills", flush=True)
    return kills


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/chaos", description=__doc__)
    parser.add_argument("--kills", type=int, default=1000, help="how many (default: 1000)")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="repeats inputs and choices")
    arguments = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="stormlite-chaos-"))
    kills = chaos(folder, arguments.kills, arguments.seed)
    folder.rmdir()
    print("Every result was exact. Kills:", ", ".join(f"{victim} {count}" for victim, count in kills.most_common()))


if __name__ == "__main__":
    main()
