"""Python functions and Bolts at work. What goes wrong with them is in test_python_faults.py."""

import json

import pytest

from harness import ROOT, wait_until
from python_code import python
from workloads import coreutils_counts, counts_in, numbers_to_file, numbers_written, pipeline, sequence

EXAMPLES = ROOT / "topologies"
OUT = {"type": "file", "path": "out.jsonl"}


def through(cluster, count, code, settings=None, **options):
    return numbers_to_file(sequence(count), settings, py=python(cluster, code, **options))


@pytest.mark.quick
def test_the_word_count_example(cluster):
    example = EXAMPLES / "python-wordcount"
    cluster.run(example / "topology.json", "--set", "output=counts.jsonl")
    assert counts_in(cluster.folder / "counts.jsonl") == coreutils_counts(example / "sample.txt")


def test_slow_flaky_calls_come_out_once_and_in_order_though_killed_halfway(cluster):
    arguments = (EXAMPLES / "python-enrich/topology.json", "--set", "output=out.jsonl")
    run = cluster.submit(*arguments)
    assert run.until_acked(10_000)["messages"]["failed"] > 100
    assert "ConnectionError: the service is busy" in json.dumps(run.events("fail"))
    run.kill_supervisor(workers_too=True)
    assert 0 < len(cluster.rows("out.jsonl")) < 20_000
    cluster.run(*arguments)
    assert [row["n"] for row in cluster.rows("out.jsonl")] == list(range(20_000))


def test_every_way_to_give_rows(cluster):
    code = """
        import collections, dataclasses, enum
        Point = collections.namedtuple("Point", "b a")
        Pair = dataclasses.make_dataclass("Pair", "ab")
        class Colour(str, enum.Enum):
            RED = "red"

        def reused():
            row = {"a": []}
            for row["b"] in "xy":
                row["a"].append(1)
                yield row

        def f(row):
            return [None, {"b": 2, "a": 1}, (3, 4), [{"a": 5, "b": 6}, (7, 8)], Point(a=9, b=10), Pair(11, Colour.RED),
                    collections.Counter("abb"), reused(), [], map(Pair, [12], [13])][row["n"]]
    """
    cluster.run(pipeline(sequence(10), py=python(cluster, code, outputs=["a", "b"]), out=OUT))
    expected = [(1, 2), (3, 4), (5, 6), (7, 8), (9, 10), (11, "red"), (1, 2), ([1], "x"), ([1, 1], "y"), (12, 13)]
    assert [(row["a"], row["b"]) for row in cluster.rows("out.jsonl")] == expected


def test_seeded_values_cross_both_ways_unchanged(cluster):
    values = """
        import random
        EDGES = [sign * 2**bits + step for bits in range(63) for sign in (1, -1) for step in (-1, 0)]
        EDGES += [2**63 - 1, -(2**63), None, True, False, -0.0, float("inf"), float("nan"), "", "x" * 70_000, "한😀"]

        def value(dice, depth=0):
            noise = dice.randbytes(dice.randrange(12))
            kind = dice.randrange(5 if depth > 3 else 7)
            if kind < 5:
                return [dice.choice(EDGES), dice.choice(EDGES), dice.random(), noise,
                        (b"\\xed" * dice.randrange(2) + noise).decode(errors="surrogateescape")][kind]
            items = [value(dice, depth + 1) for _ in range(dice.randrange(4))]
            return items if kind == 5 else {f"é{n}": item for n, item in enumerate(items)}
    """
    make = values + "\n        def f(row): return row['n'], value(random.Random(row['n']))"
    check = values + "\n        def f(row): return row['n'], ascii(row['ü']) == ascii(value(random.Random(row['n'])))"
    bolts = {
        "make": python(cluster, make, "make.py", outputs=["n", "ü"]),
        "check": python(cluster, check, "check.py", outputs=["n", "same"]),
    }
    cluster.run(pipeline(sequence(5_000), **bolts, out=OUT))
    assert cluster.rows("out.jsonl") == [{"n": n, "same": True} for n in range(5_000)]


def test_text_that_is_not_utf8_passes_through(cluster):
    lines = b"caf\xe9\n\xed\xa0\x80 \xc0\xaf \xf0\x9f\x98\n\xe2\x82\xac\n"
    cluster.write("in.txt", lines)
    code = "def f(row): return (row['line'] + ' ' + row['line'].encode(errors='surrogateescape').hex(),)"
    cluster.run(pipeline({"type": "file", "path": "in.txt"}, py=python(cluster, code), out=OUT | {"format": "lines"}))
    expected = b"".join(b"%s %s\n" % (line, line.hex().encode()) for line in lines.splitlines())
    assert (cluster.folder / "out.jsonl").read_bytes() == expected


def test_numpy_values_are_numbers_and_lists(cluster):
    code = """
        def f(row):
            import numpy
            yield {"v": numpy.float64(1.5)}
            yield {"v": [numpy.int32(2), numpy.bool_(True), numpy.arange(2), numpy.str_("s")]}
    """
    cluster.run(pipeline(sequence(1), py=python(cluster, code, outputs=["v"]), out=OUT))
    assert cluster.rows("out.jsonl") == [{"v": 1.5}, {"v": [2, True, [0, 1], "s"]}]


def test_print_logging_and_raw_stdout_go_to_the_logs(cluster):
    # streamparse 432
    code = """
        import logging
        def f(row):
            print("printed", stormlite.task().conf["who"], os.environ["WHERE"])
            logging.getLogger("mine").info("logged")
            os.write(1, b"\\x00\\xff garbage\\n")
            return row
    """
    run = cluster.run(through(cluster, 1, code, conf={"who": "Ann"}, env={"WHERE": "here"}))
    assert numbers_written(cluster) == [0]
    for text in ("printed Ann here", "INFO mine: logged", "garbage"):
        assert text in run.logs()


@pytest.mark.parametrize("flavour", ["def", "async def"])
def test_concurrency_is_reached_and_not_exceeded(cluster, flavour):
    sleep = "await asyncio.sleep" if flavour == "async def" else "time.sleep"
    code = f"""
        inside, arrived = set(), set()
        {flavour} f(row):
            inside.add(row["n"])
            arrived.add(row["n"])
            crowd = len(inside)
            while len(arrived) < 20:
                {sleep}(0.001)
            {sleep}(row["n"] % 7 / 1000)
            inside.remove(row["n"])
            yield row["n"], crowd
    """
    cluster.run(pipeline(sequence(500), py=python(cluster, code, outputs=["n", "crowd"], concurrency=20), out=OUT))
    rows = cluster.rows("out.jsonl")
    assert [row["n"] for row in rows] == list(range(500))
    assert max(row["crowd"] for row in rows) == 20


def test_rate_is_shared_by_the_tasks(cluster):
    code = "def f(row): return (time.monotonic(),)"
    bolt = python(cluster, code, outputs=["at"], rate=100, concurrency=8, parallelism=2)
    cluster.run(pipeline(sequence(100), py=bolt, out=OUT))
    times = [row["at"] for row in cluster.rows("out.jsonl")]
    assert len(times) == 100 and max(times) - min(times) > 0.9


@pytest.mark.parametrize(
    "flavour, sleep, concurrency",
    [("def", "time.sleep", 1), ("def", "time.sleep", 2), ("async def", "await asyncio.sleep", 2)],
    ids=["signal", "threads", "async"],
)
def test_a_call_that_outlasts_timeout_is_replayed_and_one_that_extends_is_not(cluster, flavour, sleep, concurrency):
    code = f"""
        {flavour} f(row):
            if row["n"] in (3, 4) and first_time(str(row["n"])):
                {sleep}(1000)
            for _ in range(30 if row["n"] == 9 else 0):
                stormlite.extend()
                {sleep}(0.05)
            return row
    """
    run = cluster.run(through(cluster, 10, code, timeout="1s", concurrency=concurrency))
    assert numbers_written(cluster) == list(range(10))
    assert run.messages()["failed"] == 2 and not run.events("death")
    assert "took longer than 1s" in json.dumps(run.events("fail"))


def test_a_function_that_suddenly_becomes_slow_causes_no_timeouts(cluster):
    # STORM-2359, STORM-1549
    code = """
        def f(row):
            if 20_000 <= row["n"] < 20_100:
                time.sleep(1.5 if row["n"] == 20_000 else 0.01)
            return row
    """
    messages = cluster.run(through(cluster, 23_000, code, {"message_timeout": "1s"})).messages()
    assert (messages["acked"], messages["replayed"]) == (23_000, 0)


def test_results_do_not_wait_behind_a_blocked_call(cluster):
    code = """
        def f(row):
            while row["n"] == 5_003 and not os.path.exists("go"):
                time.sleep(0.01)
            return row
    """
    run = cluster.submit(through(cluster, 6_000, code))
    run.until_acked(5_003)
    cluster.write("go", "")
    assert run.wait()["messages"]["acked"] == 6_000


def test_one_row_fans_out_to_a_million_into_a_stalled_bolt_in_bounded_memory(cluster):
    # STORM-3073
    fan = """
        import resource
        def f(row):
            yield from ({"n": n, "payload": "x" * 200} for n in range(1_000_000))
            print("peak", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    """
    stall = "def f(row):\n    if row['n'] == 0: time.sleep(2)"
    run = cluster.run(pipeline(sequence(1), fan=python(cluster, fan), stall=python(cluster, stall, "stall.py")))
    assert run.component("stall")["executed"] == 1_000_000
    assert int(run.logs().partition("peak ")[2].split()[0]) < 100_000


def test_a_class_holds_rows_until_its_tick_and_acks_or_fails_them_by_hand(cluster):
    code = """
        class C(Bolt):
            def open(self):
                self.waiting = []

            def process(self, row):
                self.waiting.append((self.hold(), row))

            def tick(self):
                for held, row in self.waiting:
                    if row["n"] == 7:
                        self.fail(held, Reject("unlucky"))
                    elif row["n"] == 8 and first_time():
                        self.fail(held, "not now")
                    else:
                        self.emit(row, anchors=[held])
                        self.ack(held)
                self.waiting.clear()

            def close(self):
                print("closed")
    """
    run = cluster.run(through(cluster, 3_000, code, tick="20ms"), expect=3)
    assert numbers_written(cluster) == [n for n in range(3_000) if n != 7]
    assert "unlucky" in json.dumps(run.dead_letters()) and "not now" in json.dumps(run.events("fail"))
    assert "closed" in run.logs()


def test_a_held_row_times_out_unless_it_is_extended(cluster):
    # STORM-521
    code = """
        class C(Bolt):
            def process(self, row):
                if row["n"] == 0:
                    threading.Thread(target=self.work, args=[self.hold(), row]).start()
                elif first_time():
                    self.hold()
                else:
                    return row

            def work(self, held, row):
                for _ in range(30):
                    self.extend(held)
                    time.sleep(0.05)
                self.emit(row, anchors=[held])
                self.ack(held)
    """
    run = cluster.run(through(cluster, 2, code, {"message_timeout": "1s"}))
    assert numbers_written(cluster) == [0, 1]
    assert run.messages()["timed_out"] == 1


def test_acking_twice_is_reported_and_harmless(cluster):
    # streamparse 345
    code = """
        class C(Bolt):
            def process(self, row):
                self.emit(row)
                held = self.hold()
                self.ack(held)
                self.ack(held)
    """
    run = cluster.run(through(cluster, 100, code))
    assert numbers_written(cluster) == list(range(100))
    assert any("already" in event["text"] and "py" in json.dumps(event) for event in run.events())


def test_named_streams_sources_direct_emits_and_finish(cluster):
    code = """
        class C(Bolt):
            seen = 0

            async def open(self):
                await asyncio.sleep(0)

            async def process(self, row):
                self.seen += 1
                self.emit([self.source[0], row["n"]], "tagged", task=stormlite.task().task_ids["which"][1])

            def finish(self):
                return {"seen": self.seen}
    """
    which = "def f(row): return *row.values(), stormlite.task().number"
    direct = {"from": "py", "stream": "tagged", "grouping": "direct"}
    bolts = {
        "py": python(cluster, code, inputs=["a", "b"], outputs={"tagged": ["from", "n"], "default": ["seen"]}),
        "which": python(cluster, which, "which.py", inputs=[direct], outputs=["from", "n", "task"], parallelism=2),
        "tags": {"type": "file", "path": "tags.jsonl", "inputs": ["which"]},
        "out": OUT | {"inputs": ["py"]},
    }
    cluster.run({"spouts": {"a": sequence(2), "b": sequence(1)}, "bolts": bolts})
    assert sorted(tuple(row.values()) for row in cluster.rows("tags.jsonl")) == [("a", 0, 1), ("a", 1, 1), ("b", 0, 1)]
    assert cluster.rows("out.jsonl") == [{"seen": 3}]


@pytest.mark.parametrize("concurrency", [1, 3])
def test_batches_fill_up_and_a_bad_row_is_the_only_dead_letter(cluster, concurrency):
    code = """
        class C(Bolt):
            def process_batch(self, rows):
                time.sleep(0.06 if len(rows) > 1 else 0)
                if any(row["n"] == 500 for row in rows):
                    raise Reject("somewhere in here")
                return [Reject("this one") if row["n"] == 9 else (row["n"], len(rows)) for row in rows]
    """
    bolt = python(cluster, code, outputs=["n", "size"], batch_size=100, concurrency=concurrency)
    run = cluster.run(pipeline(sequence(1_000), py=bolt, out=OUT), expect=3)
    rows = cluster.rows("out.jsonl")
    assert [row["n"] for row in rows] == [n for n in range(1_000) if n not in (9, 500)]
    assert max(row["size"] for row in rows) == 100
    assert len(run.dead_letters()) == 2


def test_retry_waits_and_costs_no_attempt(cluster):
    code = """
        calls = []
        def f(row):
            calls.append(time.monotonic())
            if len(calls) < 4:
                raise Retry(0.2)
            return (calls[-1] - calls[0],)
    """
    cluster.run(pipeline(sequence(1), {"max_attempts": 1}, py=python(cluster, code, outputs=["waited"]), out=OUT))
    (row,) = cluster.rows("out.jsonl")
    assert row["waited"] >= 0.6


def test_the_interpreter_dies_with_its_worker(cluster):
    run = cluster.submit(numbers_to_file(sequence(rate=2_000), py=python(cluster, "def f(row): return row")))
    run.until_acked(100)
    worker = run.pid_of("py:0")
    (child,) = [each for each in cluster.processes() if each.ppid() == worker]
    run.kill("py:0")
    wait_until(lambda: child not in cluster.processes(), "the old interpreter to end")
    run.until_more_acked(100)
    acked = run.stop()["messages"]["acked"]
    assert numbers_written(cluster) == list(range(acked))


@pytest.mark.parametrize("settings", [{"ackers": 0}, {"workers": 1}], ids=str)
def test_it_also_runs_untracked_and_in_one_worker(cluster, settings):
    spout = python(cluster, "def f(): yield from zip(range(20_000))", "spout.py", outputs=["n"])
    cluster.run(numbers_to_file(spout, settings, py=python(cluster, "def f(row): return row")))
    assert numbers_written(cluster) == list(range(20_000))
