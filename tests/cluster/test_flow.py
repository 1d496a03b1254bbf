"""Without faults: packing, ackers, back-pressure, ticks, and the end of the input."""

import signal

import psutil
import pytest

from harness import send_signal, wait_until
from workloads import (
    coreutils_counts,
    counts_in,
    numbers_to_file,
    numbers_written,
    pipeline,
    sequence,
    word_count,
    zipf_text,
)

DISCARD = {"type": "discard"}
MEGABYTE = 2**20


def assert_no_replays(run, acked):
    messages = run.messages()
    assert (messages["acked"], messages["replayed"], messages["timed_out"], messages["failed"]) == (acked, 0, 0, 0)


def peak_memory(run):
    """The most that any one worker has held, in bytes."""
    peaks = []
    for worker in run.status()["workers"]:
        with open(f"/proc/{worker['pid']}/status") as status:
            peaks += [int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM")]
    return max(peaks)


@pytest.mark.parametrize(
    ("settings", "processes"),
    [
        ({}, 7),
        ({"workers": 1}, 2),
        ({"workers": 2}, 3),
        ({"ackers": 3}, 9),
        ({"ackers": 0}, 6),
        ({"ackers": 0, "workers": 1}, 1),
        ({"max_pending": 1}, 7),
    ],
    ids=str,
)
def test_layout_does_not_change_the_counts(cluster, settings, processes):
    text = cluster.write("input.txt", "".join(zipf_text(2_000, vocabulary=500)))
    workers = cluster.run(word_count({"path": "input.txt"}, settings)).status()["workers"]
    assert counts_in(cluster.folder / "counts.jsonl") == coreutils_counts(text)
    assert len(workers) == processes
    ackers = [worker["tasks"] for worker in workers if any(task.startswith("acker:") for task in worker["tasks"])]
    assert ackers == [[f"acker:{index}"] for index in range(settings.get("ackers", 1))]


@pytest.mark.parametrize("text", ["", "\n \n\t\n"], ids=["no lines", "no words"])
def test_an_input_without_words_finishes(cluster, text):
    cluster.write("input.txt", text)
    assert_no_replays(cluster.run(word_count({"path": "input.txt"})), acked=text.count("\n"))
    assert cluster.read("counts.jsonl") == ""


def test_a_message_that_no_bolt_subscribes_to_completes(cluster):
    topology = pipeline(sequence(10), sink=DISCARD)
    topology["spouts"]["unheard"] = sequence(1_000)
    assert_no_replays(cluster.run(topology), acked=1_010)


@pytest.mark.parametrize("workers", [1, 2, 3])
def test_packed_tasks_do_not_deadlock_when_links_fill_in_both_directions(cluster, workers):
    relays = {f"relay{index}": {"type": "identity", "parallelism": 2} for index in range(6)}
    topology = pipeline(sequence(2_000, payload_bytes=20_000), {"workers": workers}, **relays, sink=DISCARD)
    assert_no_replays(cluster.run(topology), acked=2_000)


@pytest.mark.parametrize("burst", [500, pytest.param(5_000, marks=pytest.mark.long)])
def test_a_burst_into_a_slow_bolt_is_not_replayed(cluster, burst):
    # STORM-2359: the last message waits in the queue for well over the timeout.
    topology = pipeline(sequence(burst), {"message_timeout": "2s"}, slow={"type": "fault", "delay": "10ms"})
    cluster.patience += burst * 0.01
    assert_no_replays(cluster.run(topology), acked=burst)


def test_a_bolt_that_suddenly_becomes_slow_causes_no_replays(cluster):
    # The fast lines open the window wide before the slow ones arrive.
    cluster.write("input.txt", "fast\n" * 200_000 + "slow\n" * 400)
    slow = {"type": "fault", "match": "slow", "delay": "10ms"}
    topology = pipeline({"type": "file", "path": "input.txt"}, {"message_timeout": "2s"}, relay={"type": "identity"})
    topology["bolts"]["slow"] = slow | {"inputs": ["relay"]}
    assert_no_replays(cluster.run(topology), acked=200_400)


def test_a_long_call_that_extends_its_timeout_is_acked_once(cluster):
    # STORM-1549
    settings = {"message_timeout": "1s", "hang_timeout": "1s"}
    run = cluster.run(pipeline(sequence(1), settings, slow={"type": "fault", "delay": "2500ms", "extend": True}))
    assert_no_replays(run, acked=1)
    assert run.worker("slow:0")["restarts"] == 0


def test_slow_tasks_that_share_a_worker_do_not_time_each_other_out(cluster):
    # STORM-3693
    slow = {"type": "fault", "delay": "1200ms", "parallelism": 4}
    topology = pipeline(sequence(4), {"message_timeout": "1500ms", "workers": 1}, slow=slow)
    assert_no_replays(cluster.run(topology), acked=4)


@pytest.mark.parametrize("ackers", [1, 0], ids=["tracked", "untracked"])
def test_a_slow_bolt_holds_the_spout_back_and_status_names_it(cluster, ackers):
    # STORM-2384, streamparse 216
    bolts = {"relay": {"type": "identity"}, "sluggish": {"type": "fault", "delay": "5ms"}}
    run = cluster.submit(pipeline(sequence(payload_bytes=10_000), {"ackers": ackers}, **bolts))
    run.until(lambda status: status["components"][2]["executed"] >= 200, "the bolt to work for a second")
    run.until(lambda status: "sluggish" in status["bottleneck"], "the bottleneck to be named")
    assert peak_memory(run) < 150 * MEGABYTE


def test_a_slow_committing_bolt_holds_the_spout_back(cluster):
    run = cluster.submit(numbers_to_file(sequence(rate=100, payload_bytes=100_000)))
    run.until_acked(1)
    sink = run.pid_of("out:0")
    send_signal(sink, signal.SIGSTOP)
    run.until(lambda status: "out" in status["bottleneck"], "the bottleneck to be named")
    send_signal(sink, signal.SIGCONT)
    run.until_more_acked()
    acked = run.stop()["messages"]["acked"]
    assert_no_replays(run, acked)
    assert numbers_written(cluster) == list(range(acked))


def test_the_flow_resumes_when_the_worker_that_held_it_back_is_killed(cluster):
    # STORM-1949
    run = cluster.submit(pipeline(sequence(payload_bytes=1_000), relay={"type": "identity"}, sink=DISCARD))
    run.until_acked(1)
    send_signal(run.pid_of("sink:0"), signal.SIGSTOP)
    run.until(lambda status: "sink" in status["bottleneck"], "back-pressure")
    run.kill("sink:0")
    assert run.until_more_acked(100_000)["messages"]["timed_out"] == 0


def test_a_wedged_bolt_stops_neither_other_spouts_nor_other_ticks(cluster):
    # STORM-299. Nothing but its tick makes "batcher" ack.
    topology = pipeline(sequence(rate=200), batcher={"type": "fault", "batch": 10**6, "tick": "50ms"})
    topology["spouts"]["other"] = sequence()
    topology["bolts"]["wedged"] = {"type": "fault", "delay": "1h", "inputs": ["other"]}
    assert cluster.submit(topology).until_acked(200)["messages"]["replayed"] == 0


def test_a_batch_larger_than_max_pending_flushes_on_its_tick_and_status_explains(cluster):
    # Redpanda Connect 1086
    batcher = {"type": "fault", "batch": 1_000, "tick": "200ms"}
    run = cluster.submit(pipeline(sequence(), {"max_pending": 100}, batcher=batcher))
    messages = run.until_acked(300)["messages"]
    assert messages["pending"] <= 100 and messages["replayed"] == 0
    run.until(lambda status: "max_pending" in status["bottleneck"], "the limit to be named")


def test_a_bolt_that_holds_tuples_until_its_tick_is_not_congestion(cluster):
    # Its batch fills only if the spout keeps going while nothing is acked.
    batcher = {"type": "fault", "batch": 5_000, "tick": "1h"}
    assert_no_replays(cluster.run(pipeline(sequence(10_000), batcher=batcher)), acked=10_000)


def test_one_tuple_fans_out_to_100_000(cluster):
    # STORM-3073
    cluster.write("input.txt", " ".join(map(str, range(100_000))) + "\n")
    assert_no_replays(cluster.run(word_count({"path": "input.txt"})), acked=1)
    assert counts_in(cluster.folder / "counts.jsonl") == {str(n): 1 for n in range(100_000)}


def test_50_000_tuples_of_one_message_fail_at_once(cluster):
    # STORM-3073
    cluster.write("input.txt", "first\n" + "good bad " * 50_000 + "\nlast\n")
    run = cluster.run(word_count({"path": "input.txt"}, fault={"match": "bad", "fail_rate": 1}), expect=3)
    assert counts_in(cluster.folder / "counts.jsonl") == {"first": 1, "last": 1}
    assert len(run.dead_letters()) == 1
    assert not run.events("death")


def test_a_large_tuple_is_delivered(cluster):
    text = "before\n" + "x" * (10 * MEGABYTE) + "\nafter\n"
    cluster.write("input.txt", text)
    out = {"type": "file", "path": "copy.txt", "format": "lines"}
    cluster.run(pipeline({"type": "file", "path": "input.txt"}, relay={"type": "identity"}, out=out))
    assert cluster.read("copy.txt") == text


def test_a_tuple_over_the_limit_is_refused_by_name_and_the_rest_go_on(cluster):
    # Heron 932
    cluster.write("input.txt", "before\n" + "x" * (100 * MEGABYTE) + "\nafter\n")
    run = cluster.run(word_count({"path": "input.txt"}), expect=3)
    assert counts_in(cluster.folder / "counts.jsonl") == {"before": 1, "after": 1}
    (letter,) = run.dead_letters()
    assert "limit" in letter["error"]
    assert not run.events("death") and not run.events("link")


def test_an_idle_topology_sleeps_and_writes_no_checkpoints(cluster):
    cluster.write("input.txt", "only line\n")
    out = {"type": "file", "path": "out.jsonl"}
    source = {"type": "file", "path": "input.txt", "follow": True}
    run = cluster.submit(pipeline(source, {"checkpoint_interval": "10ms"}, out=out))
    wait_until(lambda: cluster.rows("out.jsonl"), "the line to come out")
    idle = run.until(lambda status: (status["checkpoint"]["age"] or 0) > 0.5, "checkpoints to cease")
    workers = [psutil.Process(worker["pid"]) for worker in idle["workers"]]
    cpu_before = sum(sum(worker.cpu_times()[:2]) for worker in workers)
    later = run.until(lambda status: status["uptime"] > idle["uptime"] + 1)
    assert later["checkpoint"]["id"] == idle["checkpoint"]["id"]
    assert sum(sum(worker.cpu_times()[:2]) for worker in workers) - cpu_before < 0.1


def test_waiting_output_brings_the_checkpoint_forward(cluster):
    # The stdout sink prints only what is committed.
    cluster.submit(pipeline(sequence(rate=50), {"checkpoint_interval": "1h"}, out={"type": "stdout"}))
    wait_until(lambda: len(cluster.rows("home/test/stdout")) >= 20, "twenty rows")
