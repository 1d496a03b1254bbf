"""What `status` says holds a topology back."""

import re
import time

import pytest

from harness import Run
from python_code import python
from test_http_sink import endpoint  # noqa: F401
from workloads import pipeline, sequence

DISCARD = {"type": "discard"}
RELAY = {"type": "identity"}


def slow(delay="2ms", **options):
    return {"type": "fault", "delay": delay} | options


def settles_on(run, sentence, blamed=()):
    """It must say so for a second and a half on end, so a sentence that flickers does not pass."""
    last_other = 0

    def has_settled(status):
        nonlocal last_other
        print(status["uptime"], status["bottleneck"])
        if not re.fullmatch(sentence, status["bottleneck"]) or status["bottleneck_components"] != list(blamed):
            last_other = status["uptime"]
        return status["uptime"] > last_other + 1.5

    return run.until(has_settled, sentence)


def test_output_that_nobody_reads_is_named(cluster):
    cluster.start("run", pipeline(sequence(100_000), out={"type": "stdout"})).stdout.readline()
    settles_on(Run(cluster), "out:0 is waiting for its destination to take its output", ["out"])


def test_a_slow_python_bolt_in_the_middle_is_named_and_counts_as_busy(cluster):
    lookup = python(cluster, "def f(row):\n  time.sleep(0.005)\n  return row")
    run = cluster.submit(pipeline(sequence(payload_bytes=100), before=RELAY, lookup=lookup, after=RELAY, end=DISCARD))
    status = settles_on(run, r"lookup:0 is the bottleneck: it is busy \d+% of the time", ["lookup"])
    assert [component["busy"] > 0.8 for component in status["components"]] == [False, False, True, False, False]
    assert [component["blocked_by"] for component in status["components"][:3]] == ["before:0", "lookup:0", None]


def test_a_slow_keyed_bolt_is_named(cluster):
    code = "class C(KeyedBolt):\n  def process(self, row, state):\n    time.sleep(0.002)"
    run = cluster.submit(pipeline(sequence(payload_bytes=100), totals=python(cluster, code, by=["payload"])))
    settles_on(run, "totals:0 is the bottleneck: .*", ["totals"])


def test_a_slow_destination_is_named_and_not_the_committing_bolt_that_waits_for_it(cluster, endpoint):  # noqa: F811
    endpoint.answer = lambda request: time.sleep(0.01) or 200
    code = "class C(KeyedBolt):\n  def process(self, row, state):\n    return row"
    totals = python(cluster, code, by=["payload"])
    run = cluster.submit(pipeline(sequence(payload_bytes=100), totals=totals, hook=endpoint.sink()))
    settles_on(run, "hook:0 is the bottleneck: .*", ["hook"])


def test_tasks_that_are_all_busy_are_named_together(cluster):
    run = cluster.submit(pipeline(sequence(payload_bytes=100), wide=slow(parallelism=3)))
    settles_on(run, r"wide is the bottleneck: its 3 tasks are busy \d+% of the time", ["wide"])


def test_a_skewed_key_is_told_from_too_few_tasks(cluster):
    keyed = slow(parallelism=3, inputs=[{"from": "source", "grouping": "fields", "fields": ["payload"]}])
    run = cluster.submit(pipeline(sequence(payload_bytes=100), keyed=keyed))
    settles_on(run, r"keyed:\d is the bottleneck: the keys are skewed, and it gets 100% of .*", ["keyed"])


@pytest.mark.parametrize("settings", [{}, {"workers": 1}], ids=["apart", "packed"])
def test_of_two_branches_the_slower_is_named(cluster, settings):
    bolts = {"slower": slow("10ms"), "quicker": slow("200us", inputs=["source"])}
    run = cluster.submit(pipeline(sequence(payload_bytes=100), settings, **bolts))
    settles_on(run, "slower:0 is the bottleneck: .*", ["slower"])


def test_a_narrow_window_is_told_from_a_crowded_worker(cluster):
    bolts = {"first": slow("1ms"), "second": slow("1ms"), "third": slow("1ms")}
    run = cluster.submit(pipeline(sequence(), {"max_pending": 1}, **bolts))
    settles_on(run, "source:0 has all the messages in flight that max_pending allows; .*")
    run = cluster.submit(pipeline(sequence(), {"workers": 1}, **bolts), "--name", "packed")
    settles_on(run, "the worker that 4 tasks share is the bottleneck; .*")


def test_each_spout_has_its_own_bottleneck_and_an_idle_one_hides_none(cluster):
    cluster.write("empty.txt", "")
    spouts = {"idle": {"type": "file", "path": "empty.txt", "follow": True}, "a": sequence(), "b": sequence()}
    bolts = {"first": slow(inputs=["a"]), "second": slow(inputs=["b"])}
    run = cluster.submit({"spouts": spouts, "bolts": bolts})
    settles_on(run, "first:0 is the bottleneck: .*, and second:0 is the bottleneck: .*", ["first", "second"])


def test_a_rate_is_the_limit_only_while_the_bolts_keep_up(cluster):
    run = cluster.submit(pipeline(sequence(rate=100), work=slow("1ms")))
    settles_on(run, "source is keeping to its rate of 100 a second")
    run = cluster.submit(pipeline(sequence(rate=100), work=slow("11ms")), "--name", "behind")
    settles_on(run, "work:0 is the bottleneck: .*", ["work"])


def test_an_idle_input_is_told_from_a_slow_one(cluster):
    cluster.write("in.txt", "one line\n")
    run = cluster.submit(pipeline({"type": "file", "path": "in.txt", "follow": True}, end=DISCARD))
    settles_on(run, "source is waiting for input")
    code = "def f(position):\n  while True:\n    time.sleep(0.002)\n    yield {'n': 1}"
    run = cluster.submit(pipeline(python(cluster, code, outputs=["n"]), end=DISCARD), "--name", "slow")
    settles_on(run, "source sets the pace: the bolts keep up with all that it gives")


def test_a_stuck_message_is_named_while_the_spout_keeps_its_rate(cluster):
    lossy = {"type": "fault", "match": "3", "drop_rate": 1}
    run = cluster.submit(pipeline(sequence(rate=100), {"message_timeout": "1h"}, lossy=lossy))
    sentence = "source:0 is waiting for its message 3 to be decided; lossy:0 holds a tuple that it has not acked"
    settles_on(run, sentence, ["lossy"])
