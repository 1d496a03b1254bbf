"""Which task gets which tuple. A Python bolt signs each one with the number of its task."""

import sys
from collections import Counter, defaultdict

import pytest

from harness import Run
from workloads import pipeline

BOLTS = """
from stormlite import Bolt, task

def sign(row):
    return row["line"], task().number

class Dispatch(Bolt):
    def process(self, row):
        self.emit(row, task=task().task_ids["signer"][int(row["line"]) % 3])

class Parity(Bolt):
    def process(self, row):
        self.emit(row, "odd" if int(row["line"]) % 2 else "even")
"""
PYTHON = {"type": "python", "interpreter": sys.executable}
NUMBERS = [str(n) for n in range(3_000)]


def deliveries(cluster, lines, subscription, settings=None, **upstream):
    """How often each (line, task) occurs, for a bolt of three tasks."""
    cluster.write("bolts.py", BOLTS)
    cluster.write("input.txt", "".join(f"{line}\n" for line in lines))
    signer = PYTHON | {"function": "bolts.py:sign", "outputs": ["line", "task"], "parallelism": 3}
    signer["inputs"] = [{"from": next(iter(upstream), "source")} | subscription]
    out = {"type": "file", "path": "out.jsonl"}
    cluster.run(pipeline({"type": "file", "path": "input.txt"}, settings, **upstream, signer=signer, out=out))
    return Counter((row["line"], row["task"]) for row in cluster.rows("out.jsonl"))


def lines_of(delivered):
    return Counter(line for line, _ in delivered.elements())


def load_of(delivered):
    return Counter(task for _, task in delivered.elements())


def tasks_by_line(delivered):
    tasks = defaultdict(set)
    for line, task in delivered:
        tasks[line].add(task)
    return tasks


@pytest.mark.parametrize("grouping", ["shuffle", "none", "local_or_shuffle"])
def test_a_shuffle_deals_tuples_out_evenly(cluster, grouping):
    # Few enough that no task runs out of credit and is passed over.
    delivered = deliveries(cluster, NUMBERS[:30], {"grouping": grouping})
    assert lines_of(delivered) == Counter(NUMBERS[:30])
    assert load_of(delivered) == {0: 10, 1: 10, 2: 10}


def test_local_or_shuffle_keeps_to_its_own_worker(cluster):
    delivered = deliveries(cluster, NUMBERS, {"grouping": "local_or_shuffle"}, {"workers": 2})
    (home,) = (worker["tasks"] for worker in Run(cluster).status()["workers"] if "source:0" in worker["tasks"])
    local = {task for task in range(3) if f"signer:{task}" in home}
    assert lines_of(delivered) == Counter(NUMBERS)
    assert set(load_of(delivered)) == (local or {0, 1, 2})


def test_fields_sends_each_key_to_one_task_whoever_emits_it(cluster):
    lines = NUMBERS[:300] * 7
    relay = {"type": "identity", "parallelism": 2}
    delivered = deliveries(cluster, lines, {"grouping": "fields", "fields": ["line"]}, relay=relay)
    assert lines_of(delivered) == Counter(lines)
    assert all(len(tasks) == 1 for tasks in tasks_by_line(delivered).values())
    assert all(load_of(delivered)[task] > 400 for task in range(3))


def test_partial_key_shares_a_hot_key_between_two_tasks(cluster):
    lines = ["hot"] * 3_000 + NUMBERS[:100] * 7
    delivered = deliveries(cluster, lines, {"grouping": "partial_key", "fields": ["line"]})
    assert lines_of(delivered) == Counter(lines)
    assert all(len(tasks) <= 2 for tasks in tasks_by_line(delivered).values())
    assert max(delivered.values()) < 2_000


def test_all_sends_a_copy_to_every_task(cluster):
    assert deliveries(cluster, NUMBERS, {"grouping": "all"}) == {(n, task): 1 for n in NUMBERS for task in range(3)}


def test_global_sends_everything_to_the_first_task(cluster):
    assert deliveries(cluster, NUMBERS, {"grouping": "global"}) == {(n, 0): 1 for n in NUMBERS}


def test_direct_sends_each_tuple_where_its_emitter_says(cluster):
    delivered = deliveries(cluster, NUMBERS, {"grouping": "direct"}, dispatch=PYTHON | {"class": "bolts.py:Dispatch"})
    assert delivered == {(n, int(n) % 3): 1 for n in NUMBERS}


def test_a_named_stream_reaches_its_subscribers_and_an_unread_one_holds_nothing_up(cluster):
    parity = PYTHON | {"class": "bolts.py:Parity", "outputs": {"even": ["line"], "odd": ["line"]}}
    assert lines_of(deliveries(cluster, NUMBERS, {"stream": "odd"}, parity=parity)) == Counter(NUMBERS[1::2])
