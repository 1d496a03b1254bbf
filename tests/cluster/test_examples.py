"""Every example validates, and the basic ones run. The others run in the tests of their own topics."""

import os
import subprocess

import pytest

from harness import BINARY, ROOT, json_lines, wait_until
from workloads import coreutils_counts, counts_in

EXAMPLES = ROOT / "topologies"
# The plugin example is valid only once its library is built, which test_plugin.py does.
TOPOLOGIES = sorted({*EXAMPLES.glob("*.json"), *EXAMPLES.glob("*/topology.json")} - {EXAMPLES / "plugin/topology.json"})


@pytest.mark.parametrize("path", TOPOLOGIES, ids=lambda path: str(path.relative_to(EXAMPLES)))
def test_example_is_valid(cluster, path):
    report = cluster.cli("validate", path).stdout
    assert "exact" in report or "at least once" in report


@pytest.mark.quick
def test_wordcount_counts_its_sample(cluster):
    cluster.run(EXAMPLES / "wordcount.json", "--set", "output=counts.jsonl")
    assert counts_in(cluster.folder / "counts.jsonl") == coreutils_counts(EXAMPLES / "sample.txt")


def test_wordcount_equals_coreutils_on_real_prose(cluster):
    # Every Debian system has these: some 40,000 words, with tabs, form feeds, quotes and blank lines.
    licences = sorted(entry.path for entry in os.scandir("/usr/share/common-licenses"))
    book = cluster.write("book.txt", subprocess.check_output(["cat", *licences]))
    cluster.submit(EXAMPLES / "wordcount.json", "--set", "input=book.txt", "--set", "output=counts.jsonl").wait()
    assert counts_in(cluster.folder / "counts.jsonl") == coreutils_counts(book)


@pytest.mark.quick
def test_diamond_acks_each_message_once_after_both_branches(cluster):
    run = cluster.run(EXAMPLES / "diamond.json")
    idle = dict.fromkeys(["failed", "timed_out", "replayed", "dead", "pending"], 0)
    assert run.messages() == {"emitted": 10, "acked": 10} | idle
    assert run.component("bolt3")["executed"] == 20


def test_replay_shows_a_replay_and_prints_each_number_once(cluster):
    run = cluster.submit(EXAMPLES / "replay.json")
    run.until_acked(1)
    wait_until(lambda: run.kill("slow:0") and run.until_more_acked()["messages"]["replayed"], "a replay")
    assert run.events("death") and run.events("replay")
    acked = run.stop()["messages"]["acked"]
    assert [row["n"] for row in json_lines(cluster.read("home/test/stdout"))] == list(range(acked))


def test_demo_kills_the_counting_worker_and_the_counts_are_right():
    environment = os.environ | {"STORMLITE_BINARY": str(BINARY)}
    shown = subprocess.check_output([ROOT / "scripts/demo"], env=environment, text=True)
    assert "rollback" in shown.partition("$ stormlite events")[2]
    assert "counts equal those of" in shown
