"""A spout that is far ahead of another in event time waits for it, and no such wait is a deadlock."""

import pytest

from harness import wait_until
from python_code import python
from workloads import pipeline, sequence

RECORDS = 400_000
TIMED = {"time": "n", "time_format": "unix_ms", "by": ["n"]}
JOIN = TIMED | {"type": "join", "inputs": ["fast", "slow"], "within": "1s"}


def emitted(run, component):
    return run.component(component)["emitted"]


def test_the_faster_input_of_a_join_waits_through_checkpoints_kills_and_a_stop(cluster):
    def topology(**slow):
        return {
            "spouts": {"fast": sequence(RECORDS), "slow": sequence(RECORDS, **slow)},
            "bolts": {"pairs": JOIN | {"idle": "1h"}, "out": {"type": "discard", "inputs": ["pairs"]}},
        }

    run = cluster.submit(topology(rate=100))
    waiting = "fast:0 waits for slow:0 to catch up in event time at pairs:0"
    wait_until(lambda: waiting in cluster.cli("status", "test").stdout, waiting)
    run.until_checkpoint()
    run.kill("pairs:0")
    run.until_checkpoint()
    assert run.stop()["state"] == "stopped"
    assert emitted(run, "fast") < RECORDS / 2
    run = cluster.run(topology())
    assert run.component("pairs")["executed"] == 2 * RECORDS
    assert run.component("pairs")["gauges"]["late"] == 0


BLOCKS = """
    def f():
        yield {"n": 0}
        while True:
            time.sleep(0.1)
"""


@pytest.mark.parametrize("kind", ["blocked", "filtered", "live"])
def test_a_source_without_a_backlog_holds_no_other_back(cluster, kind):
    source = python(cluster, BLOCKS, outputs=["n"], endless=True) if kind == "blocked" else sequence(rate=20)
    bolts = {
        "slow": {"type": "filter", "inputs": ["source"], "where": "n < 1" if kind == "filtered" else "true"},
        "pairs": JOIN | {"idle": "1s"},
    }
    run = cluster.submit({"spouts": {"fast": sequence(RECORDS), "source": source}, "bolts": bolts})
    wait_until(lambda: emitted(run, "fast") == RECORDS)


def test_a_spout_does_not_wait_for_a_bolt_that_it_feeds(cluster):
    hours = TIMED | {"type": "window", "size": "1h", "by": []}
    pairs = JOIN | {"inputs": ["source", "hours"], "right_by": ["count"], "right_time": "window_start"}
    run = cluster.run(pipeline(sequence(RECORDS), hours=hours, pairs=pairs, out={"type": "discard"}))
    assert run.component("pairs")["executed"] == RECORDS + 1


def test_two_spouts_that_are_each_ahead_at_another_bolt_do_not_wait_for_each_other(cluster):
    day = 86_400_000
    bolts = {
        "a_times": {"type": "map", "inputs": ["a"], "set": {"x": "n", "y": f"n + {day}"}},
        "b_times": {"type": "map", "inputs": ["b"], "set": {"x": f"n + {day}", "y": "n"}},
    }
    bolts |= {f"by_{time}": JOIN | {"inputs": ["a_times", "b_times"], "time": time} for time in "xy"}
    run = cluster.run({"spouts": {"a": sequence(RECORDS // 2), "b": sequence(RECORDS // 2)}, "bolts": bolts})
    assert run.component("by_x")["executed"] == run.component("by_y")["executed"] == RECORDS
