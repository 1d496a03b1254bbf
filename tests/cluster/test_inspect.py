"""trace, tap, state, graph and rebalance."""

import functools
import json
import operator
import re
import signal
import subprocess
from collections import Counter

import pytest

from harness import ROOT, free_port, json_lines
from python_code import python
from workloads import counts_in, numbers_to_file, numbers_written, pipeline, sequence, word_count, zipf_text

DIAMOND = ROOT / "topologies/diamond.json"
DISCARD = {"type": "discard"}


def xor(values):
    return functools.reduce(operator.xor, (int(value, 16) for value in values), 0)


def steps_of(trace, kind, attempt=1):
    return [step for step in trace["steps"] if step["kind"] == kind and step["attempt"] == attempt]


@pytest.mark.quick
def test_the_diamond_reads_like_the_worked_example(cluster):
    story = cluster.cli("trace", DIAMOND, "--bits", 4, "--seed", 7).stdout
    edge = "([01]{4})"
    rows = [
        f"spout:0 emits message 0 as {edge} and {edge} +{edge} +{edge}\n",
        f"bolt1:0 acks {edge}, having emitted {edge} +{edge} +{edge}\n",
        f"bolt2:0 acks {edge}, having emitted {edge} +{edge} +{edge}\n",
        f"bolt3:0 acks {edge} and {edge} +{edge} +{edge}: complete\n",
    ]
    bits = [int(group, 2) for group in re.search(" *".join(rows), story).groups()]
    ledger = 0
    for first, second, sent, value in zip(*[iter(bits)] * 4, strict=True):
        ledger ^= sent
        assert (sent, value) == (first ^ second, ledger)
    assert ledger == 0
    assert cluster.cli("trace", DIAMOND, "--bits", 4, "--seed", 7).stdout == story
    assert cluster.cli("trace", DIAMOND, "--bits", 4, "--seed", 0).stdout != story
    assert "too many for --bits 1" in cluster.cli("trace", DIAMOND, "--bits", 1, expect=2).stderr


def test_tracing_a_file_leaves_nothing_behind(cluster):
    cluster.write("in.txt", "one two\nthree\n")
    story = cluster.cli("trace", word_count({"path": "in.txt"}), "--count", 2).stdout
    assert '{"word":"three"}' in story and "(in.txt:2)" in story
    assert not (cluster.folder / "counts.jsonl").exists() and not list(cluster.home.glob("*"))


@pytest.mark.parametrize("spout", ["http", "tcp", "shell"])
def test_tracing_a_file_takes_no_messages_that_it_would_lose(cluster, spout):
    options = {"command": ["true"], "outputs": ["line"]} if spout == "shell" else {"port": free_port()}
    refusal = cluster.cli("trace", pipeline({"type": spout} | options, end=DISCARD), expect=2).stderr
    assert "could take real messages" in refusal


def test_tracing_a_file_gives_as_many_traces_as_are_asked_for(cluster):
    def traced(*arguments):
        return [
            (each["source"], each["message"]) for each in json_lines(cluster.cli("trace", *arguments, "--json").stdout)
        ]

    cluster.write("in.txt", "one two three\n")
    assert len(traced(word_count({"path": "in.txt"}), "--from", "counts", "-n", 1)) == 1
    assert traced(DIAMOND, "--match", 7) == [("spout:0", 7)]
    assert "the spouts gave 10" in cluster.cli("trace", DIAMOND, "--match", 77).stderr


def test_tracing_a_file_says_what_it_waits_for_and_ends_though_a_spout_is_silent(cluster):
    spouts = {name: {"type": "file", "path": cluster.write(name, "").name, "follow": True} for name in ("a", "b")}
    viewer = cluster.start("trace", {"spouts": spouts, "bolts": {"end": DISCARD | {"inputs": ["a", "b"]}}})
    assert "b is waiting for input" in viewer.stderr.readline()
    cluster.write("b", "at last\n")
    assert "at last" in viewer.communicate(timeout=cluster.patience)[0] and viewer.returncode == 0


def test_followers_tell_of_the_supervisor_s_death(cluster):
    run = cluster.submit(pipeline(sequence(rate=100), end=DISCARD))
    viewers = [
        cluster.start(*words) for words in (["tap", "test", "source"], ["trace", "test"], ["events", "test", "-f"])
    ]
    for viewer in viewers:
        viewer.stdout.readline()
    run.kill_supervisor()
    for viewer in viewers:
        assert "test was interrupted" in viewer.communicate()[1] and viewer.returncode == 1


def test_a_trace_under_load_adds_up(cluster):
    bolts = {"copies": {"type": "identity", "parallelism": 2}, "end": DISCARD | {"parallelism": 3}}
    bolts["end"]["inputs"] = [{"from": "copies", "grouping": "all"}]
    cluster.submit(pipeline(sequence(rate=200_000), {"ackers": 2}, **bolts))
    for trace in json_lines(cluster.cli("trace", "test", "--json", "--count", 5, "--rate", 50).stdout):
        edges = [step["edge"] for step in steps_of(trace, "emit")]
        assert trace["outcome"] == "succeeded" and len(edges) == 4
        assert sorted(step["edge"] for step in steps_of(trace, "ack")) == sorted(edges)
        ledger = steps_of(trace, "ledger")
        assert sorted(step["value"] for step in ledger) == sorted(step["value"] for step in steps_of(trace, "send"))
        for count, step in enumerate(ledger, 1):
            assert int(step["ledger"], 16) == xor(each["value"] for each in ledger[:count])
        assert int(ledger[-1]["ledger"], 16) == 0


def test_a_filter_picks_its_message_and_follows_it_to_the_dead_letters(cluster):
    topology = pipeline(sequence(), flaky={"type": "fault", "match": "70", "fail_rate": 1})
    lines = cluster.cli("trace", topology, "--json", "--field", "n", "--match", 70).stdout
    [trace] = json_lines(lines)
    assert (trace["message"], trace["outcome"]) == (70, "dead")
    assert "failed at flaky:0: failed on purpose" in steps_of(trace, "verdict", attempt=5)[0]["text"]


def test_a_trace_shows_the_replay_after_a_kill(cluster):
    run = cluster.submit(pipeline(sequence(rate=50), slow={"type": "fault", "batch": 1000, "tick": "1h"}))
    viewer = cluster.start("trace", "test", "--json", "--rate", 1000)
    held = run.component("slow")["held"]
    run.until(lambda status: status["components"][1]["held"] > held + 100, "traced messages to be held")
    run.kill("slow:0")
    run.until_event("replay")
    run.stop("--now")
    traces = json_lines(viewer.communicate()[0])
    replayed = [trace for trace in traces if steps_of(trace, "launch", attempt=2)]
    assert "a worker died" in steps_of(replayed[0], "verdict")[0]["text"]


def test_mistakes_are_named(cluster):
    cluster.submit(pipeline(sequence(rate=10), end=DISCARD))
    for arguments, cause in [
        (["trace", "test", "--field", "m", "--match", 1], 'no field "m"'),
        (["trace", "test", "--from", "end"], "starts no trees"),
        (["tap", "test", "nobody"], "the components are: source, end"),
        (["tap", "test", "end"], "emits nothing"),
        (["state", "test", "end", 1], "keeps no state"),
        (["rebalance", "test", "end=0"], "number of tasks"),
        (["rebalance", "test", "end=2", "-e", "end=3"], "end is given more than once"),
        (["state", "test", "end", -5], "put -- before it"),
        (["trace", "test", "--bits", 4, "--seed", "x"], "0 or more"),
        (["rebalance", "test", "end=255"], "the limit is 256"),
    ]:
        assert cause in cluster.cli(*arguments, expect=2).stderr


def test_tap_samples_a_component_that_nobody_reads(cluster):
    cluster.submit(pipeline(sequence(rate=10_000, payload_bytes=2), last={"type": "identity", "parallelism": 2}))
    rows = json_lines(cluster.cli("tap", "test", "last", "--count", 5).stdout)
    assert [(list(row), row["payload"]) for row in rows] == [(["n", "payload"], "xx")] * 5
    wrapped = json.loads(cluster.cli("tap", "test", "source", "--count", 1, "--origin").stdout)
    assert (wrapped["task"], wrapped["stream"]) == ("source:0", "default")


def test_stuck_viewers_hold_up_nothing_and_are_served_again_when_they_read(cluster):
    run = cluster.submit(pipeline(sequence(rate=100_000, payload_bytes=1000), end=DISCARD))
    viewers = [cluster.start(*words, "--rate", 2000) for words in (["tap", "test", "source"], ["trace", "test"])]
    for viewer in viewers:
        viewer.stdout.readline()
        viewer.send_signal(signal.SIGSTOP)
    acked = run.until_more_acked(200_000)["messages"]["acked"]
    tap = viewers[0]
    tap.send_signal(signal.SIGCONT)
    assert any(json.loads(line)["n"] > acked for line in tap.stdout)
    assert run.stop()["state"] == "stopped"
    assert "some were left out" in tap.communicate()[1]


def test_state_finds_a_key_of_either_type(cluster):
    cluster.write("in.txt", "the 42 the\n")
    run = cluster.submit(word_count({"path": "in.txt", "follow": True}, counters=3))
    run.until(lambda status: status["components"][2]["executed"] == 3, "the words to be counted")
    assert json.loads(cluster.cli("state", "test", "counts", "the").stdout)["state"] == {"count": 2}
    assert json.loads(cluster.cli("state", "test", "counts", 42).stdout)["key"] == ["42"]
    assert "holds nothing" in cluster.cli("state", "test", "counts", "a", expect=1).stderr
    assert "a value for each of [word]" in cluster.cli("state", "test", "counts", "a", "b", expect=2).stderr


def test_rebalancing_moves_state_and_keeps_counts_exact(cluster):
    lines = list(zipf_text(20_000, vocabulary=2000))
    gate = {"fail_while": "gate", "match": "last"}
    cluster.write("in.txt", "".join(lines) + "last\n")
    cluster.write("gate", "")
    settings = {"max_attempts": "unlimited", "message_timeout": "5s", "give_up_after": "1h"}
    run = cluster.submit(word_count({"path": "in.txt", "rate": 10_000}, settings, fault=gate))
    supervisor = run.status()["supervisor_pid"]
    for changes, workers in [(["counts=5"], 11), (["counts=1", "words=3"], 8), (["-e", "counts=3"], 10)]:
        cluster.cli("rebalance", "test", *changes)
        status = run.status()
        assert (status["state"], len(status["workers"]), status["supervisor_pid"]) == ("running", workers, supervisor)
    (cluster.folder / "gate").unlink()
    assert run.wait()["messages"]["acked"] == len(lines) + 1
    assert counts_in(cluster.folder / "counts.jsonl") == Counter("".join(lines).split() + ["last"])
    assert len(run.events("rebalance")) == 3 and not run.events("stopped")


def test_rebalancing_a_spout_loses_nothing_and_keeps_a_pause(cluster):
    run = cluster.submit(numbers_to_file(sequence(rate=5000)))
    run.until_acked(100)
    assert "one" in cluster.cli("rebalance", "test", "out=2", expect=2).stderr
    cluster.cli("pause", "test")
    assert "records of source may now come in another order" in cluster.cli("rebalance", "test", "source=3").stderr
    assert run.status()["state"] == "paused"
    cluster.cli("unpause", "test")
    run.until_more_acked(1000)
    cluster.cli("rebalance", "test", "source=1")
    run.until_more_acked(1000)
    acked = run.stop()["messages"]["acked"]
    assert sorted(numbers_written(cluster)) == list(range(acked))


def test_a_rebalance_names_what_it_waits_for(cluster):
    slow = {"type": "fault", "batch": 1000, "tick": "1h"}
    run = cluster.submit(pipeline(sequence(rate=10), {"message_timeout": "1h"}, slow=slow))
    run.until(lambda status: status["components"][1]["held"], "a tuple to be held")
    rebalance = cluster.start("rebalance", "test", "slow=2")
    for sentence in (rebalance.stderr.readline(), run.status()["bottleneck"]):
        assert "being rebalanced" in sentence and "slow:0 holds" in sentence
    run.stop("--now")


def test_what_changes_nothing_or_does_not_last_is_said(cluster):
    topology = pipeline(sequence(rate=100), relay={"type": "identity"}, total={"type": "count"})
    run = cluster.submit(topology)
    assert "give no key" in cluster.cli("state", "test", "total", 1, expect=2).stderr
    assert "nothing was changed" in cluster.cli("rebalance", "test", "relay=1").stderr
    assert not run.events("rebalance")
    assert "order" not in cluster.cli("rebalance", "test", "relay=3").stderr
    run.stop()
    notes = cluster.submit(topology, "--reset", "relay").stderr
    assert "relay takes the parallelism of its file, 1; it last ran with 3" in notes
    assert "a plain bolt has no state" in notes


def test_graph_is_valid_dot_and_keeps_names_as_text(cluster):
    cluster.write("in.jsonl", "{}\n")
    odd = 'a"b<c>'
    topology = pipeline(
        {"type": "file", "path": "in.jsonl", "format": "jsonl", "outputs": [odd]}, tally={"type": "count", "by": [odd]}
    )
    dot = cluster.cli("graph", topology).stdout
    drawn = subprocess.run(["dot", "-Tjson"], input=dot, text=True, capture_output=True, check=True).stdout
    assert json.loads(drawn)["edges"][0]["label"] == f"fields ({odd})"
    mermaid = cluster.cli("graph", topology, "--format", "mermaid").stdout
    assert 'n0 -->|"fields (a#34;b#60;c#62;)"| n1' in mermaid


def test_state_looks_into_a_python_bolt_also_after_a_rebalance(cluster):
    code = """
        class C(KeyedBolt):
            def process(self, row, state):
                state["seen"] = state.get("seen", 0) + 1
                state["letters"] = set(row["line"])
        """
    cluster.write("in.txt", "aa\nb\naa\n")
    tally = python(cluster, code, by=["line"], parallelism=2)
    run = cluster.submit(pipeline({"type": "file", "path": "in.txt", "follow": True}, tally=tally))
    run.until(lambda status: status["components"][1]["executed"] == 3, "the lines to be applied")
    before = json.loads(cluster.cli("state", "test", "tally", "aa").stdout)["state"]
    assert before["seen"] == 2 and "a" in before["letters"]
    cluster.cli("rebalance", "test", "tally=3")
    assert json.loads(cluster.cli("state", "test", "tally", "aa").stdout)["state"] == before
    assert "holds nothing" in cluster.cli("state", "test", "tally", "c", expect=1).stderr


def test_a_bolt_s_latency_includes_the_time_that_it_holds_a_tuple(cluster):
    lookup = python(cluster, "def f(row):\n  time.sleep(0.05)")
    assert cluster.run(pipeline(sequence(5), lookup=lookup)).component("lookup")["latency"]["p50"] > 0.045


@pytest.mark.parametrize(
    ("fault", "kind", "settings"),
    [
        ({"fail_rate": 1}, "fail", {}),
        ({"fail_rate": 1}, "fail", {"ackers": 0}),
        ({"fail_rate": 1, "batch": 1}, "fail", {"ackers": 0}),
        ({"drop_rate": 1}, "timeout", {"message_timeout": "500ms"}),
        ({"reject_rate": 1}, "dead_letter", {}),
    ],
)
def test_a_failure_names_its_bolt_and_shows_its_record(cluster, fault, kind, settings):
    bolts = {"before": {"type": "identity"}, "culprit": {"type": "fault", "match": "3"} | fault, "after": DISCARD}
    event = cluster.submit(pipeline(sequence(rate=100), settings, **bolts)).until_event(kind)
    assert event["task"] == "culprit:0" and '"n":3' in event["record"]
