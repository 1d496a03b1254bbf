"""What Python code may do around its rows: start processes, block, close slowly, and go wrong outside a call."""

import pytest

from harness import json_lines
from python_code import python
from workloads import numbers_to_file, numbers_written, pipeline, sequence


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_a_process_pool_can_import_the_code_and_the_sdk(cluster, method):
    code = f"""
        import concurrent.futures, multiprocessing

        def double(n):
            if n == 3:
                raise Reject("three")
            return 2 * n

        class C(Bolt):
            def open(self):
                self.pool = concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("{method}"))
            def process(self, row):
                return row | {{"n": self.pool.submit(double, row["n"]).result()}}
    """
    run = cluster.run(
        numbers_to_file(sequence(5), {"give_up_after": "2s"}, py=python(cluster, code, "pool.py")), expect=3
    )
    assert numbers_written(cluster) == [0, 2, 4, 8]
    assert [letter["error"] for letter in run.dead_letters()] == ["three"]


@pytest.mark.parametrize("block", ["time.sleep(1000)", "while True: pass", "await asyncio.gather(nap())"])
def test_timeout_ends_an_async_call_that_blocks(cluster, block):
    code = f"""
        async def nap():
            time.sleep(1000)

        async def f(row):
            await asyncio.sleep(0)
            if row["n"] == 5 and first_time():
                {block}
            return row
    """
    run = cluster.run(numbers_to_file(sequence(20), py=python(cluster, code, timeout="300ms", concurrency=4)))
    assert numbers_written(cluster) == list(range(20))
    assert "longer than 0.3s" in run.events("fail")[0]["text"] and not run.events("death")


FINISHING = "class C(KeyedBolt):\n    def process(self, row, state): state['n'] = 1\n    def finish(self, key, state): "


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("def f():\n    yield {'n': 1}\n    yield {'n': missing}", "NameError"),
        (FINISHING + "return state['m']", "KeyError: 'm'"),
        (FINISHING + "return {'m': 1}", 'the field "m"'),
    ],
    ids=["spout", "finish", "fields"],
)
def test_a_bug_outside_a_call_fails_a_finite_run_without_waiting_to_give_up(cluster, code, cause):
    mine = python(cluster, code, outputs=["n"])
    parts = (mine, {"type": "identity"}) if "yield" in code else (sequence(3), mine | {"by": ["n"]})
    run = cluster.run(numbers_to_file(parts[0], {"give_up_after": "1h"}, bolt=parts[1]), expect=1)
    assert cause in run.stderr and len(run.events("death")) <= 5


def test_a_spout_sits_out_an_outage(cluster):
    code = """
        def f():
            if any(first_time(f"attempt{n}") for n in range(7)):
                raise ConnectionRefusedError("the server is down")
            yield {"n": 1}
    """
    run = cluster.run(numbers_to_file(python(cluster, code, outputs=["n"])))
    assert numbers_written(cluster) == [1] and len(run.events("death")) == 7


@pytest.mark.parametrize(("seconds", "hang_timeout", "closed"), [(2.5, "60s", True), (1000, "2s", False)])
def test_close_has_until_hang_timeout(cluster, seconds, hang_timeout, closed):
    code = f"""
        class C(Bolt):
            def process(self, row): pass
            def close(self):
                time.sleep({seconds})
                print("all is closed")
    """
    logs = cluster.run(pipeline(sequence(1), {"hang_timeout": hang_timeout}, py=python(cluster, code))).logs()
    assert ("all is closed" in logs, "was killed" in logs) == (closed, not closed)


@pytest.mark.parametrize("settings", [{}, {"workers": 1}], ids=str)
def test_a_log_line_and_a_death_name_their_task_once(cluster, settings):
    code = "def f(row):\n    if first_time():\n        print('hello')\n        os._exit(7)"
    run = cluster.run(pipeline(sequence(1), settings, py=python(cluster, code)))
    lines = json_lines(cluster.cli("logs", "test", "--json").stdout)
    assert [(line["task"], line["text"]) for line in lines] == [("py:0", "hello")]
    (death,) = run.events("death")
    assert death["task"] == "py:0" and death["text"].startswith("Python exited with status 7")


UPLOADER = """
    class C(Bolt):
        waiting = []
        def process(self, row):
            self.waiting.append((self.hold(), row))
        def tick(self):
            spoilt = any(row["n"] == 77 for _, row in self.waiting)
            for held, row in self.waiting:
                self.emit(row, anchors=[held])
                self.fail(held, "a bad batch") if spoilt else self.ack(held)
            self.waiting.clear()
"""


def test_the_search_for_a_bad_row_does_not_wait_for_a_tick_at_each_step(cluster):
    # The search takes some forty steps, so at a tick each it would outlast the test's patience.
    cluster.run(numbers_to_file(sequence(200), py=python(cluster, UPLOADER, tick="3s")), expect=3)
    assert numbers_written(cluster) == [n for n in range(200) if n != 77]


def test_a_bolt_that_keeps_no_rows_gets_no_early_ticks(cluster):
    code = """
        class C(Bolt):
            def process(self, row):
                time.sleep(0.05)
                assert row["n"] != 1
            def tick(self):
                print("tick")
    """
    assert cluster.run(pipeline(sequence(3), py=python(cluster, code, tick="1h")), expect=3).logs() == ""
