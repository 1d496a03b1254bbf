"""`stormlite init`: each example, alone in its folder, runs by the commands that it prints."""

import os
import subprocess
import sys
from collections import Counter

import pytest

from harness import BINARY, ROOT
from workloads import coreutils_counts, counts_in

EXAMPLES = ROOT / "topologies"
NAMES = sorted(
    [path.stem for path in EXAMPLES.glob("*.json")] + [path.parent.name for path in EXAMPLES.glob("*/topology.json")]
)
ENDLESS = {"replay", "error_rates"}


def test_without_a_name_it_lists_every_example(cluster):
    rows = [line.split(maxsplit=1) for line in cluster.cli("init").stdout.splitlines()[1:]]
    assert [name for name, summary in rows] == NAMES


# The storm example needs a broker, and runs in test_storm.py.
@pytest.mark.parametrize("name", sorted({*NAMES} - {"plugin", "storm"}))
def test_an_example_runs_in_its_own_folder(cluster, name):
    cluster.env["PATH"] = f"{os.path.dirname(sys.executable)}:{cluster.env['PATH']}"  # has pystorm
    told = cluster.cli("init", name).stderr
    assert f" {name}/topology.json" in told.partition("\n\n")[2]
    topology = cluster.folder / name / "topology.json"
    assert "../" not in topology.read_text() and "topologies/" not in topology.read_text()
    if name in ENDLESS:
        run = cluster.submit(topology)
        run.until_acked(8)
        run.stop()
    else:
        run = cluster.run(topology, "--limit", 20)
    assert run.messages()["acked"] > 0
    assert run.dead_letters() == []


@pytest.mark.quick
def test_wordcount_gets_its_sample_and_nothing_else(cluster):
    cluster.cli("init", "wordcount")
    folder = cluster.folder / "wordcount"
    assert sorted(os.listdir(folder)) == ["sample.txt", "topology.json"]
    cluster.cli("run", "wordcount/topology.json")
    assert counts_in(folder / "counts.jsonl") == coreutils_counts(EXAMPLES / "sample.txt")


def test_the_plugin_example_builds_as_it_says(cluster):
    commands = [line for line in cluster.cli("init", "plugin").stderr.splitlines() if line.startswith("  ")]
    environment = cluster.env | {"PATH": f"{BINARY.parent}:{cluster.env['PATH']}"}
    subprocess.run(["sh", "-ec", "\n".join(commands)], cwd=cluster.folder, env=environment, check=True)
    lengths = Counter(len(word) for word in (EXAMPLES / "sample.txt").read_bytes().split() if len(word) >= 3)
    assert counts_in(cluster.folder / "plugin/lengths.jsonl", "length") == lengths


def test_it_overwrites_nothing(cluster):
    cluster.write("wordcount/sample.txt", "mine")
    cluster.write("diamond", "mine too")
    (cluster.folder / "replay").symlink_to("replay")
    for name in ("wordcount", "diamond", "replay"):
        assert f"{name} exists already" in cluster.cli("init", name, expect=2).stderr
    assert os.listdir(cluster.folder / "wordcount") == ["sample.txt"]
    assert (cluster.read("wordcount/sample.txt"), cluster.read("diamond")) == ("mine", "mine too")


def test_a_write_that_fails_can_be_tried_again(cluster):
    limited = ["prlimit", "--fsize=1000", BINARY, "init", "plugin"]
    result = subprocess.run(limited, cwd=cluster.folder, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (1, "stormlite: cannot write plugin/sample.txt: File too large\n")
    cluster.cli("init", "plugin")


def test_a_misspelt_example_gets_a_suggestion(cluster):
    assert "wordcount" in cluster.cli("init", "wordcont", expect=2).stderr
    assert os.listdir(cluster.folder) == []
