"""Plugins, built as a user builds them: against the installed package."""

import struct
import subprocess
from collections import Counter

import pytest

from flux import Flux
from harness import BINARY, ROOT
from workloads import counts_in, numbers_to_file, numbers_written, pipeline, sequence

pytestmark = pytest.mark.xdist_group("plugin")


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugins")
    for arguments in (
        ["--install", BINARY.parent, "--component", "sdk", "--prefix", folder / "usr"],
        ["-S", ROOT / "tests/cluster/plugins", "-B", folder, "-GNinja", f"-DCMAKE_PREFIX_PATH={folder / 'usr'}"],
        ["--build", folder],
    ):
        subprocess.run(["cmake", *arguments], check=True)
    return folder


@pytest.fixture
def drill(built):
    library = str(built / "libdrills.so")
    return lambda component, **options: {"type": "plugin", "library": library, "component": component} | options


def test_the_example(cluster, built):
    library = built / "example/libword_length.so"
    cluster.run(ROOT / "topologies/plugin/topology.json", "--set", f"library={library}", "--set", "output=out.jsonl")
    lengths = map(len, (ROOT / "topologies/sample.txt").read_bytes().split())
    assert counts_in(cluster.folder / "out.jsonl", "length") == Counter(length for length in lengths if length >= 3)


def test_a_spout_and_a_stateful_bolt_are_exact_across_kills(cluster, drill):
    out = {"type": "file", "path": "out.jsonl"}
    run = cluster.submit(pipeline(drill("numbers", limit=3000, rate=1000), sums=drill("count", parallelism=2), out=out))
    run.until_checkpoint()
    run.kill("sums:1")
    run.kill("source:0")
    run.wait()
    assert sorted((row["key"], row["n"]) for row in cluster.rows("out.jsonl")) == [
        (key, sum(range(key, 3000, 3))) for key in range(3)
    ]


def test_a_crash_takes_down_only_its_worker(cluster, drill):
    out = {"type": "file", "path": "out.jsonl"}
    topology = pipeline(drill("numbers", limit=50), {"max_attempts": 2}, fragile=drill("fragile"), out=out)
    run = cluster.run(topology, expect=3)
    assert [row["n"] for row in cluster.rows("out.jsonl")] == [n for n in range(50) if n not in (13, 17)]
    assert len(run.dead_letters()) == 2 and "seventeen" in str(run.dead_letters())
    assert [worker["tasks"] for worker in run.status()["workers"] if worker["restarts"]] == [["fragile:0"]]


def frame(kind, to, body):
    """From the garbler, which is task 2, to the sink (3) or the acker (4)."""
    return struct.pack("<IHHHH", 12 + len(body), kind, 2, to, 0) + body


BAD_FRAMES = {
    "oversized": (b"\xff" * 64, "claims 4294967295 bytes, and the limit is"),
    "empty": (bytes(64), "claims 0 bytes"),
    "cut header": (struct.pack("<IH", 6, 0), "malformed"),
    "unknown task": (frame(0, 99, b""), "not on its link"),
    "unknown kind": (frame(99, 3, b""), "malformed"),
    "bad tuples": (frame(0, 3, b"\xff" * 40), "malformed"),
    "bad acks": (frame(3, 4, b"\xff" * 40), "malformed"),
}


@pytest.mark.parametrize("kind", BAD_FRAMES)
def test_a_bad_frame_on_a_live_link_is_named_and_changes_no_result(cluster, drill, kind):
    bad, cause = BAD_FRAMES[kind]
    source = drill("numbers", limit=10**9, rate=1000)
    run = cluster.submit(numbers_to_file(source, garbler=drill("garbler", bytes="bytes")))
    run.until_acked(50)
    cluster.write("draft", bad).rename(cluster.folder / "bytes")
    assert cause in run.until_event("death")["text"]
    run.until_more_acked(200)
    acked = run.stop()["messages"]["acked"]
    assert numbers_written(cluster) == list(range(acked)) and not run.dead_letters()


def test_a_constructor_that_throws_fails_submit(cluster, drill):
    topology = pipeline(drill("numbers", limit=1), fragile=drill("fragile", breaks="constructor"))
    assert "no licence key" in cluster.cli("submit", topology, expect=1).stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"breaks": "describe"}, "crashed (Segmentation fault)"),
        ({"breaks": "never"}, "everything breaks"),
        ({"braeks": "execute"}, 'did you mean "breaks"?'),
        ({"component": "fragil"}, 'did you mean "fragile"?'),
        ({"component": None}, "the bolts are: count, garbler, fragile"),
        ({"library": "missing.so"}, "No such file or directory"),
        ({"library": "test.topology.json"}, "invalid ELF header"),
    ],
)
def test_mistakes_are_found_before_it_runs(cluster, drill, options, words):
    error = cluster.cli("validate", pipeline(sequence(), mine=drill("fragile") | options), expect=2).stderr
    assert words in error and 'the bolt "mine"' in error


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("int other;", "has no symbol stormlite_plugin_version"),
        ('const char* stormlite_plugin_version() { return "0.0.1"; }', "was built for stormlite 0.0.1"),
        ('char* gone(); char* stormlite_plugin_version() { return "0.0.1"; } void f() { gone(); }', "0.0.1"),
        ("#include <stdlib.h>\n__attribute__((constructor)) void f() { abort(); }", "crashed (Aborted)"),
    ],
)
def test_a_library_that_does_not_fit_is_refused(cluster, source, words):
    subprocess.run(["cc", "-shared", "-fPIC", cluster.write("a.c", source), "-o", cluster.folder / "a.so"], check=True)
    topology = pipeline(sequence(), mine={"type": "plugin", "library": "a.so"})
    assert words in cluster.cli("submit", topology, expect=2).stderr


def test_a_plain_bolt_is_hosted_for_storm_and_the_others_are_refused(cluster, drill):
    hosted = Flux(cluster, pipeline(sequence(), mine=drill("fragile"))).as_shell("mine")
    run = cluster.run(pipeline(drill("numbers", limit=10), mine=hosted))
    assert run.component("mine")["emitted"] == 10
    refused = cluster.cli("export", "storm", pipeline(drill("numbers", limit=1), sums=drill("count")), expect=2).stderr
    assert '"source" has a position' in refused
    assert '"sums" keeps its state' in refused
