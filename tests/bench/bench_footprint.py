"""The memory of all of word count's processes at full speed, and their CPU time when there is nothing to do."""

import contextlib
import functools
import subprocess
import time
from pathlib import Path
from typing import Any

import psutil

from bench_wordcount import corpus_lines
from harness import Cluster
from measure import Bench, Figures
from workloads import counts_in, word_count


def total_pss(supervisor: psutil.Process) -> int:
    with contextlib.suppress(psutil.Error):
        return sum(process.memory_full_info().pss for process in [supervisor, *supervisor.children()])
    return 0


def peak_pss(process: subprocess.Popen[Any]) -> int:
    """Returns when the run has ended."""
    supervisor = psutil.Process(process.pid)
    peak = 0
    while process.poll() is None:
        peak = max(peak, total_pss(supervisor))
        time.sleep(0.02)
    return peak


def peak_memory(text: Path, answer: dict[str, int], copies: int, cluster: Cluster) -> Figures:
    with (cluster.folder / "input.txt").open("wb") as file:
        file.writelines([text.read_bytes()] * copies)
    process = cluster.start("run", word_count({"path": "input.txt"}))
    peak = peak_pss(process)
    assert counts_in(cluster.folder / "counts.jsonl") == {word: count * copies for word, count in answer.items()}
    return {"MB peak PSS": peak / 1e6}


def idle_cpu(seconds: int, cluster: Cluster) -> Figures:
    cluster.write("input.txt", "one line\n")
    run = cluster.submit(word_count({"path": "input.txt", "follow": True}))
    run.until(lambda status: status["checkpoint"]["id"] > 0, "the line to be saved")
    processes = cluster.processes()

    def cpu_seconds() -> float:
        # schedstat counts nanoseconds; the usual figures count ticks, too coarse for this.
        threads = (path for process in processes for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat"))
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9

    before = cpu_seconds()
    time.sleep(seconds)
    used = cpu_seconds() - before
    return {"% of a core": 100 * used / seconds, "MB PSS": sum(p.memory_full_info().pss for p in processes) / 1e6}


def run(bench: Bench) -> None:
    lines = corpus_lines(bench)
    text, answer = bench.corpus(lines)
    bench.measure(f"{lines:,} lines", functools.partial(peak_memory, text, answer, 1))
    bench.measure(f"{10 * lines:,} lines", functools.partial(peak_memory, text, answer, 10), repeats=1)
    bench.measure("idle, following a file", functools.partial(idle_cpu, bench.scale(10, quick=1)), repeats=1)
