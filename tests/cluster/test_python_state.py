"""Python spouts and KeyedBolts: positions and state, through kills, stops and rescaling."""

import json
from collections import Counter

from harness import ROOT, send_signal, wait_until
from python_code import python
from workloads import counts_in, numbers_to_file, numbers_written, pipeline, sequence

OUT = {"type": "file", "path": "out.jsonl"}
KEYS = "def f(row): return row['n'], [1, 1.0, True, '1', [1], None][row['n'] % 6]"
SUM = """
    class C(KeyedBolt):
        def process(self, row, state):
            state.setdefault("seen", []).append(row["n"])
            {more}

        def finish(self, key, state):
            yield repr(key["key"]), state["seen"]
"""


def summing(cluster, spout, settings=None, more="", **options):
    keys = python(cluster, KEYS, "keys.py", outputs=["n", "key"])
    sums = python(cluster, SUM.format(more=more), by=["key"], outputs=["key", "seen"], **options)
    return pipeline(spout, settings, keys=keys, sums=sums, out=OUT)


def assert_each_seen_once_in_order(cluster, count, but=()):
    keys = ["1", "1.0", "True", "'1'", "[1]", "None"]
    expected = [(key, [n for n in range(first, count, 6) if n not in but]) for first, key in enumerate(keys)]
    assert sorted(tuple(row.values()) for row in cluster.rows("out.jsonl")) == sorted(expected)


def kill_interpreter(cluster, run, task):
    worker = run.pid_of(task)
    send_signal(wait_until(lambda: [each.pid for each in cluster.processes() if each.ppid() == worker])[0])
    run.until_replaced(task, worker)


def test_the_orders_example(cluster):
    cluster.run(ROOT / "topologies/python-orders/topology.json", "--set", "orders=1000", "--set", "output=out.jsonl")
    rows = cluster.rows("out.jsonl")
    assert sorted(row["customer"] for row in rows) == sorted(f"customer-{n}" for n in range(20))
    assert all(row["items"] == ["apple", "bread", "cheese", "dates"] for row in rows)
    # An order has two items on average, at 305 cents each.
    assert 550_000 < sum(row["cents"] for row in rows) < 670_000


def test_keyed_state_is_exact_through_kills_a_stop_and_rescaling(cluster):
    def topology(tasks, **options):
        return summing(cluster, sequence(30_000, **options), {"checkpoint_interval": "50ms"}, parallelism=tasks)

    run = cluster.submit(topology(2, rate=500))
    run.until_acked(100) and run.until_checkpoint()
    kill_interpreter(cluster, run, "sums:0")
    run.until_more_acked(100) and run.until_checkpoint()
    run.kill("sums:1")
    run.until_more_acked(100)
    run.stop()
    assert cluster.rows("out.jsonl") == []
    cluster.run(topology(3))
    assert_each_seen_once_in_order(cluster, 30_000)


def test_an_exception_undoes_its_half_change_and_in_the_end_skips_the_row(cluster):
    more = "assert row['n'] != 50 and not (row['n'] == 20 and first_time()), 'no good'"
    run = cluster.run(summing(cluster, sequence(100), {"max_attempts": 2}, more), expect=3)
    assert_each_seen_once_in_order(cluster, 100, but=[50])
    (letter,) = run.dead_letters()
    assert "AssertionError: no good" in letter["error"] and 'code.py", line' in letter["error"]


def test_a_keyed_reject_is_a_dead_letter_with_its_place_and_no_rollback(cluster):
    cluster.write("in.txt", "a\nb\nbad\na\n")
    code = """
        class C(KeyedBolt):
            def process(self, row, state):
                if row["line"] == "bad":
                    raise Reject("not this")
                state["n"] = state.get("n", 0) + 1
                self.emit([row["line"], state["n"]])
    """
    bolt = python(cluster, code, by=["line"], outputs=["line", "n"], timeout="30s")
    run = cluster.run(pipeline({"type": "file", "path": "in.txt"}, py=bolt, out=OUT), expect=3)
    assert [tuple(row.values()) for row in cluster.rows("out.jsonl")] == [("a", 1), ("b", 1), ("a", 2)]
    (letter,) = run.dead_letters()
    assert "not this" in letter["error"] and "in.txt:3" in json.dumps(letter)
    assert not run.events("rollback")


def test_keyed_ticks_emit_and_forget_exactly_once(cluster):
    code = """
        class C(KeyedBolt):
            def process(self, row, state):
                state["n"] = state.get("n", 0) + 1

            def tick(self, key, state):
                return (state.pop("n"),)

            finish = tick
    """
    bolt = python(cluster, code, by=[], outputs=["n"], tick="30ms")
    run = cluster.submit(pipeline(sequence(3_000, rate=1_000), py=bolt, out=OUT))
    wait_until(lambda: len(cluster.rows("out.jsonl")) > 2)
    run.kill("py:0")
    run.wait()
    assert sum(row["n"] for row in cluster.rows("out.jsonl")) == 3_000


def test_each_key_is_finished_once_though_the_interpreter_dies_halfway(cluster):
    code = """
        class C(KeyedBolt):
            def process(self, row, state):
                state["count"] = 1

            def finish(self, key, state):
                if key["n"] % 1_000 == 0:
                    time.sleep(0.05)
                if key["n"] == 8_500 and first_time():
                    os._exit(1)
                return key | state
    """
    bolt = python(cluster, code, by=["n"], outputs=["n", "count"])
    assert cluster.run(pipeline(sequence(10_000), py=bolt, out=OUT)).events("rollback")
    assert counts_in(cluster.folder / "out.jsonl", "n") == Counter(range(10_000))


def test_state_that_cannot_be_saved_fails_the_run_and_says_so(cluster):
    run = cluster.run(summing(cluster, sequence(10), more="state['lock'] = threading.Lock()"), expect=1)
    assert "sums" in run.stderr and "cannot be pickled" in run.stderr


def test_a_spout_resumes_from_its_position_in_each_task(cluster):
    code = """
        def f(position):
            task = stormlite.task()
            print("from", position)
            for n in range(position["next"] if position else task.number, 3_000, task.parallelism):
                yield Message({"n": n}, position={"next": n + task.parallelism})
    """
    spout = python(cluster, code, outputs=["n"], parallelism=2)
    run = cluster.submit(numbers_to_file(spout | {"rate": 200}))
    wait_until(lambda: len(numbers_written(cluster)) > 20)
    kill_interpreter(cluster, run, "source:1")
    run.until_more_acked(20)
    run.stop()
    assert "from {'next'" in cluster.run(numbers_to_file(spout)).logs()
    assert sorted(numbers_written(cluster)) == list(range(3_000))


def test_a_plain_generator_resumes_only_if_it_gives_the_same_again(cluster):
    def topology(numbers, **options):
        spout = python(cluster, f"def f(): yield from ((n,) for n in {numbers})", outputs=["n"], **options)
        return numbers_to_file(spout)

    run = cluster.submit(topology("range(3_000)", rate=200))
    run.until_acked(10)
    run.stop()
    for changed in ("range(1, 3_000)", "range(0, 3_000, 2)", "range(5)"):
        assert "no longer begins with" in cluster.run(topology(changed), expect=1).stderr
    cluster.run(topology("range(3_000)"))
    assert numbers_written(cluster) == list(range(3_000))


def test_a_spout_hears_one_verdict_for_each_message_and_may_idle_until_then(cluster):
    code = """
        class C(Spout):
            def read(self, position):
                self.waiting = {("order", n) for n in range(50)}
                for n in range(50):
                    yield Message((2 * n,), (2 * n + 1,), id=("order", n)).add({"note": n}, "notes")
                while self.waiting:
                    yield None

            def ack(self, id):
                self.waiting.remove(id)

            def fail(self, id):
                self.waiting.remove(id)
                print("dead", id)
    """
    spout = python(cluster, code, outputs={"default": ["n"], "notes": ["note"]})
    picky = python(cluster, "def f(row):\n    if row['n'] == 15: raise Reject()\n    return row", "picky.py")
    topology = numbers_to_file(spout, {"checkpoint_interval": "50ms"}, picky=picky)
    topology["bolts"]["notes"] = OUT | {"path": "notes.jsonl", "inputs": [{"from": "source", "stream": "notes"}]}
    run = cluster.run(topology, expect=3)
    assert numbers_written(cluster) == [n for n in range(100) if n // 2 != 7]
    assert [row["note"] for row in cluster.rows("notes.jsonl")] == [n for n in range(50) if n != 7]
    assert run.logs().count("dead") == 1 and "dead ('order', 7)" in run.logs()


def test_an_exception_in_a_spout_restarts_it_and_a_bad_row_ends_the_run(cluster):
    code = """
        def f():
            for n in range(100):
                if n == 50 and first_time():
                    raise ConnectionError("dropped")
                yield {"n": n}
            yield {"m": 0}
    """
    run = cluster.run(numbers_to_file(python(cluster, code, outputs=["n"])), expect=1)
    assert "ConnectionError: dropped" in json.dumps(run.events())
    assert 'source:0: a row has the field "m"' in run.stderr


def test_a_spout_that_is_blocked_has_its_rows_delivered_and_can_be_stopped(cluster):
    code = "def f(position):\n    yield {'n': 0}\n    time.sleep(1000)"
    run = cluster.submit(numbers_to_file(python(cluster, code, outputs=["n"], endless=True)))
    wait_until(lambda: numbers_written(cluster) == [0])
    assert run.stop()["state"] == "stopped"
