"""No kill, stop or restart changes the answer."""

import os
import signal
from collections import Counter

import pytest

from harness import Run, wait_until
from workloads import coreutils_counts, counts_in, numbers_to_file, numbers_written, sequence, word_count, zipf_text

LAST_WORD = "THE-END"


class Book:
    """A word count that cannot finish before finish() is called, because until then its last word fails."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.text = cluster.write("input.txt", "".join(zipf_text(6_000, vocabulary=1_000)) + f"{LAST_WORD}\n")
        self.gate = cluster.write("gate", "")
        self.counts = coreutils_counts(self.text)

    def topology(self, counters=2, **settings):
        settings |= {"max_attempts": "unlimited", "give_up_after": "1h", "checkpoint_interval": "20ms"}
        gated = {"match": LAST_WORD, "fail_while": str(self.gate)}
        return word_count({"path": "input.txt", "rate": 5_000}, settings, gated, counters)

    def start(self, topology):
        """Returns once some of the counts are in a checkpoint."""
        run = self.cluster.submit(topology)
        run.until(lambda status: status["messages"]["acked"] > 0 and status["checkpoint"]["id"] > 2, "checkpoints")
        return run

    def finish(self, run):
        self.gate.unlink()
        run.wait()
        assert counts_in(self.cluster.folder / "counts.jsonl") == self.counts


@pytest.fixture
def book(cluster):
    return Book(cluster)


@pytest.mark.parametrize(
    "task", ["source:0", "words:1", "acker:0", pytest.param("counts:0", marks=pytest.mark.quick), "out:0"]
)
def test_counts_are_exact_after_a_kill(book, task):
    run = book.start(book.topology())
    run.kill(task)
    book.finish(run)


INTERRUPTIONS = {
    "stop": (lambda run: run.stop(), "stopped"),
    "stop --now": (lambda run: run.stop("--now"), "stopped"),
    "kill the supervisor": (lambda run: run.kill_supervisor(), "interrupted"),
    "kill everything": (lambda run: run.kill_supervisor(workers_too=True), "interrupted"),
}


@pytest.mark.parametrize("how", INTERRUPTIONS)
def test_submitting_again_resumes(cluster, book, how):
    interrupt, state = INTERRUPTIONS[how]
    run = book.start(book.topology())
    interrupt(run)
    assert run.status()["state"] == state
    # Stopping is not the end of the input.
    assert cluster.read("counts.jsonl") == ""
    book.finish(cluster.submit(book.topology()))
    assert run.component("source")["emitted"] < 6_000, "it started from the beginning"


def test_parallelism_and_packing_may_change_between_runs(cluster, book):
    book.start(book.topology(counters=2)).stop("--now")
    book.start(book.topology(counters=5, workers=2, ackers=2)).kill_supervisor()
    book.finish(cluster.submit(book.topology(counters=3)))


@pytest.mark.parametrize("task", ["counts:1", "between:0", "totals:0"])
def test_a_chain_of_committing_bolts_is_exact(cluster, book, task):
    # Each word comes out of "counts" once, so that "totals" must find 1 for every one of them.
    topology = book.topology()
    topology["bolts"] |= {
        "between": {"type": "fault", "inputs": ["counts"], "fail_rate": 0.05},
        "totals": {"type": "count", "by": ["word"], "inputs": ["between"], "parallelism": 2},
        "out2": {"type": "file", "inputs": ["totals"], "path": "totals.jsonl"},
    }
    run = book.start(topology)
    run.kill(task)
    book.finish(run)
    assert counts_in(cluster.folder / "totals.jsonl") == dict.fromkeys(book.counts, 1)


def test_a_diamond_of_committing_bolts_is_exact_while_all_of_them_emit(cluster):
    # Every n is new, so each side emits it exactly once, and while the input still flows.
    side = {"type": "count", "by": ["n"], "emit_every": "10ms", "inputs": ["source"], "parallelism": 2}
    topology = numbers_to_file(sequence(rate=2_000), {"checkpoint_interval": "20ms"}, left=side, right=side)
    topology["bolts"]["out"]["inputs"] = ["left", "right"]
    run = cluster.submit(topology)
    for task in ["left:0", "acker:0", "out:0", "right:1", "source:0"]:
        run.until_more_acked(100)
        run.kill(task)
    run.kill_supervisor()
    cluster.submit(topology).until_more_acked(100)
    cluster.cli("pause", run.name)
    last = max(numbers_written(cluster))
    wait_until(lambda: set(Counter(numbers_written(cluster)).values()) == {2}, "both sides to catch up")
    run.stop()
    written = Counter((row["n"], row["count"]) for row in cluster.rows("out.jsonl"))
    assert all(written[n, 1] == 2 for n in range(last + 1))
    assert max(written.values()) == 2 and {count for _, count in written} == {1}


def test_several_spouts_are_exact_when_one_has_finished(cluster, book):
    short = cluster.write("short.txt", "".join(zipf_text(50, vocabulary=1_000)))
    book.counts = dict(Counter(book.counts) + Counter(coreutils_counts(short)))
    topology = book.topology()
    topology["spouts"]["short"] = {"type": "file", "path": "short.txt"}
    topology["bolts"]["words"]["inputs"].append("short")
    run = book.start(topology)
    run.kill("short:0")
    run.kill("counts:1")
    run.kill_supervisor()
    book.finish(cluster.submit(topology))


def test_a_spout_of_several_tasks_is_exact(cluster):
    run = cluster.submit(numbers_to_file(sequence(rate=3_000, parallelism=3)))
    for task in ["source:2", "acker:0"]:
        run.until_more_acked(300)
        run.kill(task)
    run.until_more_acked(300)
    acked = run.stop()["messages"]["acked"]
    written = numbers_written(cluster)
    assert len(written) == len(set(written)) == acked


def test_stopping_waits_for_what_is_in_flight(cluster):
    run = cluster.submit(numbers_to_file(sequence(), {"max_pending": 20}, slow={"type": "fault", "delay": "20ms"}))
    run.until_acked(1)
    messages = run.stop()["messages"]
    assert (messages["pending"], messages["replayed"]) == (0, 0)
    assert numbers_written(cluster) == list(range(messages["emitted"]))


def test_stopping_waits_no_longer_than_message_timeout(cluster):
    settings = {"message_timeout": "1s", "max_attempts": "unlimited"}
    run = cluster.submit(numbers_to_file(sequence(10), settings, sink={"type": "fault", "match": "5", "drop_rate": 1}))
    run.until_acked(5)
    cluster.cli("stop", run.name)
    assert run.wait(expect=4)["state"] == "stopped"
    assert numbers_written(cluster) == [0, 1, 2, 3, 4]
    cluster.run(numbers_to_file(sequence(10), settings, sink={"type": "fault"}))
    assert numbers_written(cluster) == list(range(10))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_to_the_process_group_drains_and_leaves_no_duplicates(cluster, number):
    # STORM-1593. It would take an hour if it waited for the timeout.
    topology = numbers_to_file(sequence(rate=50_000), {"message_timeout": "1h"}, relay={"type": "identity"})
    for _ in range(2):
        before = len(cluster.read("out.jsonl"))
        process = cluster.start("run", topology)
        wait_until(lambda before=before: len(cluster.read("out.jsonl")) > before, "more output")
        os.killpg(process.pid, number)
        assert process.wait(cluster.patience) == 0
        assert not Run(cluster).events("death")
    written = numbers_written(cluster)
    assert written == list(range(len(written)))
