"""Workers that die or hang."""

import signal

import pytest

from harness import send_signal
from workloads import numbers_to_file, numbers_written, pipeline, sequence

RELAY = {"type": "identity", "parallelism": 2}


def start_numbers(cluster, **settings):
    """No test lasts as long as this timeout, so one that passes has not waited for it."""
    run = cluster.submit(numbers_to_file(sequence(rate=5_000), {"message_timeout": "1h"} | settings, relay=RELAY))
    run.until_acked(100)
    return run


def freeze_with_messages_in_flight(run, task):
    pid = run.pid_of(task)
    send_signal(pid, signal.SIGSTOP)
    run.until(lambda status: status["messages"]["pending"] >= 200, "messages to pile up")
    return pid


def assert_it_goes_on_and_is_exact(run):
    run.until_more_acked(500)
    status = run.stop()
    assert status["state"] == "stopped"
    assert numbers_written(run.cluster) == list(range(status["messages"]["acked"]))
    assert (status["messages"]["pending"], status["messages"]["timed_out"], status["dead_letters"]) == (0, 0, 0)
    return status


@pytest.mark.parametrize(
    ("task", "ackers"), [pytest.param("relay:1", 1, marks=pytest.mark.quick), ("acker:0", 1), ("acker:1", 2)]
)
def test_the_death_of_a_plain_worker_or_an_acker_causes_replays_and_nothing_else(cluster, task, ackers):
    run = start_numbers(cluster, ackers=ackers)
    others = [worker for worker in run.status()["workers"] if task not in worker["tasks"]]
    pid = freeze_with_messages_in_flight(run, task)
    send_signal(pid)
    workers = run.until_replaced(task, pid)["workers"]
    assert all(worker in workers for worker in others)

    status = assert_it_goes_on_and_is_exact(run)
    assert status["messages"]["replayed"] > 0
    assert (status["rollbacks"], status["last_recovery"]["rollback"]) == (0, False)
    assert run.worker(task)["restarts"] == 1
    assert [event["task"] for event in run.events("death")] == [task]
    assert run.events("restart") and run.events("replay")


@pytest.mark.parametrize(("task", "settings"), [("source:0", {}), ("out:0", {}), ("relay:0", {"workers": 1})], ids=str)
def test_the_death_of_a_spout_or_a_committing_bolt_is_a_rollback(cluster, task, settings):
    run = start_numbers(cluster, **settings)
    run.until_checkpoint()
    run.kill(task)
    run.until(lambda status: status["last_recovery"], "it to catch up")
    status = assert_it_goes_on_and_is_exact(run)
    assert (status["rollbacks"], status["epoch"], status["last_recovery"]["rollback"]) == (1, 2, True)
    assert len(run.events("rollback")) == 1


@pytest.mark.parametrize("task", ["relay:0", "acker:0"])
def test_a_kill_at_full_speed_leaves_no_message_unprocessed(cluster, task):
    # A count that is keyed on the constant payload keeps the output small.
    counts = {"type": "count", "by": ["payload"], "emit_every": "20ms"}
    run = cluster.submit(numbers_to_file(sequence(payload_bytes=4), relay=RELAY, counts=counts))
    for _ in range(3):
        run.until_more_acked(10_000)
        run.kill(task)
    run.cluster.cli("pause", run.name)
    status = run.until(
        lambda status: [row["count"] for row in cluster.rows("out.jsonl")[-1:]] == [status["messages"]["emitted"]],
        "the count to equal what was emitted",
    )
    assert status["messages"]["timed_out"] == 0


def test_all_workers_die_at_once(cluster):
    run = start_numbers(cluster)
    workers = run.status()["workers"]
    for worker in workers:
        send_signal(worker["pid"])
    run.until(lambda status: status["rollbacks"] > 0, "a rollback")
    assert_it_goes_on_and_is_exact(run)


@pytest.mark.parametrize("task", ["source:0", "relay:0", "acker:0", "out:0"])
def test_a_stopped_worker_is_restarted_after_hang_timeout(cluster, task):
    run = start_numbers(cluster, hang_timeout="1500ms")
    pid = run.pid_of(task)
    send_signal(pid, signal.SIGSTOP)
    run.until_replaced(task, pid)
    assert [event["task"] for event in run.events("hang")] == [task]
    assert_it_goes_on_and_is_exact(run)


def test_a_worker_that_is_slow_but_working_is_left_alone(cluster):
    # STORM-513. The slow bolt's queue takes far longer than hang_timeout, and each call far less.
    topology = pipeline(sequence(), {"hang_timeout": "1500ms"}, slow={"type": "fault", "delay": "100ms"})
    topology["bolts"]["frozen"] = {"type": "discard", "inputs": ["source"]}
    run = cluster.submit(topology)
    pid = run.pid_of("frozen:0")
    send_signal(pid, signal.SIGSTOP)
    run.until_replaced("frozen:0", pid)
    run.until(lambda status: status["uptime"] > 3)
    assert [event["task"] for event in run.events("hang")] == ["frozen:0"]
    assert run.worker("slow:0")["restarts"] == 0


def test_a_crash_loop_backs_off_and_charges_no_record(cluster):
    topology = pipeline(sequence(1_000), {"give_up_after": "3s"}, broken={"type": "fault", "crash_rate": 1})
    run = cluster.run(topology, expect=1)
    status = run.status()
    assert status["state"] == "failed" and "broken" in status["error"]
    # A restart takes milliseconds, so without back-off there would be hundreds.
    assert 2 <= run.worker("broken:0")["restarts"] < 60
    assert run.dead_letters() == []


def test_kill_worker_is_charged_to_no_message(cluster):
    # One message at a time, so that it is always outstanding alone, and the bolt has acked another.
    slow = {"type": "fault", "match": "1", "delay": "1h"}
    run = cluster.submit(pipeline(sequence(3), {"max_attempts": 2, "max_pending": 1}, slow=slow))
    run.until_acked(1)
    for kills in range(1, 5):
        run.kill("slow:0")
        run.until(lambda status, kills=kills: status["messages"]["replayed"] >= kills, "the replay")
    assert run.messages()["dead"] == 0


def test_without_ackers_a_death_fails_the_run(cluster):
    run = cluster.submit(pipeline(sequence(rate=1_000), {"ackers": 0}, relay=RELAY))
    assert run.status()["checkpoint"] is None
    send_signal(run.pid_of("relay:1"))
    assert "relay:1" in run.wait(expect=1)["error"]
