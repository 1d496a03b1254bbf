"""Python code that is wrong, crashes or hangs."""

import json

import pytest

from python_code import python
from workloads import numbers_to_file, numbers_written, pipeline, sequence

FUNCTION = "def f(row): return row"
BOLT = "class C(Bolt):\n    def process(self, row): pass\n"
KEYED = "class C(KeyedBolt):\n    def process(self, row, state): pass\n"


@pytest.mark.parametrize(
    "code, options, message",
    [
        (FUNCTION, {"interpreter": "python-0"}, 'cannot run "python-0": No such file or directory'),
        (FUNCTION, {"interpreter": ["sh", "-c", "echo broken >&2; exit 9"]}, "status 9. It last printed:"),
        ("import no_such_module", {}, "ModuleNotFoundError: No module named 'no_such_module'"),
        ("def f(row:", {}, "SyntaxError"),
        ("def lookup(row): pass", {"function": "code.py:lokup"}, 'did you mean "lookup"?'),
        (FUNCTION, {"function": "other.py:f"}, "there is no Python file"),
        (FUNCTION, {"function": "code.py"}, 'should be like "enrich.py:lookup"'),
        ("def f(a, b): pass", {}, "f must take one argument, the row"),
        (FUNCTION, {"class": "code.py:f"}, 'either "function" or "class"'),
        (FUNCTION, {"outputs": "word"}, "where field names belong"),
        ("class f: pass", {}, 'name it with the option "class"'),
        ("class C(object): pass", {}, "must derive from stormlite.Bolt"),
        ("class C(Bolt): pass", {}, "either process() or process_batch()"),
        (BOLT + "    def tick(self): pass", {}, "it has a tick() method"),
        (KEYED, {}, 'a KeyedBolt needs "by"'),
        (KEYED, {"by": ["n"], "concurrency": 2}, "one at a time"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_mistake_fails_submit_with_its_cause(cluster, code, options, message):
    stderr = cluster.cli("submit", pipeline(sequence(1), mine=python(cluster, code, **options)), expect=2).stderr
    assert message in stderr and "mine" in stderr


def test_an_exception_in_open_fails_submit_with_its_traceback(cluster):
    bolt = python(cluster, BOLT + "    def open(self): open('model.bin')")
    stderr = cluster.cli("submit", pipeline(sequence(1), mine=bolt), expect=1).stderr
    assert "FileNotFoundError" in stderr and "open('model.bin')" in stderr and "mine" in stderr


def test_a_file_may_share_its_name_with_a_standard_module(cluster):
    cluster.write("inspect.py", "raise SystemExit('not the standard one')")
    cluster.run(numbers_to_file(sequence(3), py=python(cluster, FUNCTION, "queue.py", concurrency=2)))
    assert numbers_written(cluster) == [0, 1, 2]


def test_each_bad_result_fails_its_own_row_and_says_why(cluster):
    bad = {
        "1 / 0": "ZeroDivisionError",
        "sys.exit(3)": "SystemExit",
        "(1, 2, 3)": 'a row has 3 values, but "outputs" declares [n, payload]',
        "{'n': 1}": 'no field "payload"',
        "row | {'extra': 1}": 'the field "extra"',
        "'text'": "expected a row",
        "[5]": "a row is a dict or a tuple",
        "(2**63, '')": 'the field "n" cannot hold an integer beyond 64 bits',
        "(-(2**63) - 1, '')": "beyond 64 bits",
        "([10**40, 1], '')": "beyond 64 bits",
        "(1, {2})": 'the field "payload" cannot hold a value of type set',
        "(1, {2: 3})": "key that is not text",
        "{'n': 1, 'payload': object()}": 'the field "payload" cannot hold a value of type object',
        "(1, chr(0xd800))": "lone surrogate U+D800",
        "(1, eval('[' * 65 + ']' * 65))": "nested more than 64",
        "(1, 'x' * 17 * 2**20)": "over the limit of 16 MiB",
        "self.emit(row, 'other')": 'the stream "other" is not declared',
        "self.emit([1])": "a row has 1 values",
    }
    code = f"""
        BAD = {list(bad)}
        class C(Bolt):
            def process(self, row):
                return eval(BAD[row["n"] // 2]) if row["n"] % 2 else row
    """
    count = 2 * len(bad) + 1
    run = cluster.run(numbers_to_file(sequence(count), {"max_attempts": 1}, mine=python(cluster, code)), expect=3)
    assert numbers_written(cluster) == list(range(0, count, 2))
    letters = sorted(run.dead_letters(), key=lambda letter: letter["record"]["n"])
    for letter, cause in zip(letters, bad.values(), strict=True):
        assert cause in letter["error"] and "mine" in json.dumps(letter)
    assert 'code.py", line' in letters[0]["error"] and "<stormlite>" not in letters[0]["error"]
    assert not run.events("death")


def test_a_function_that_always_fails_ends_the_run_and_a_fixed_one_resumes_it(cluster):
    def topology(code):
        return numbers_to_file(sequence(1_000), {"give_up_after": "1s"}, py=python(cluster, code))

    run = cluster.run(topology("def f(row): return row['nn']"), expect=1)
    assert "KeyError: 'nn'" in run.stderr and not run.dead_letters()
    cluster.run(topology(FUNCTION))
    assert numbers_written(cluster) == list(range(1_000))


def test_a_row_that_kills_the_interpreter_is_the_only_dead_letter(cluster):
    code = "def f(row): return os.kill(os.getpid(), signal.SIGSEGV) if row['n'] == 77 else row"
    run = cluster.run(numbers_to_file(sequence(200), {"max_attempts": 2}, mine=python(cluster, code)), expect=3)
    assert numbers_written(cluster) == [n for n in range(200) if n != 77]
    (letter,) = run.dead_letters()
    assert letter["bolt"] == "mine:0" and letter["error"].startswith("Python was killed by signal 11")
    crash = run.events("fail")[-1]
    assert "crashed at mine:0: Python" in crash["text"] and "77" in crash["record"]


@pytest.mark.parametrize("hang", ["time.sleep(1000)", "os.kill(os.getpid(), signal.SIGSTOP)"])
def test_a_hung_interpreter_is_replaced_and_nothing_is_lost(cluster, hang):
    # STORM-513
    code = f"""
        def f(row):
            if row["n"] == 50 and first_time():
                {hang}
            return row
    """
    run = cluster.run(numbers_to_file(sequence(100), {"hang_timeout": "2s"}, mine=python(cluster, code)))
    assert numbers_written(cluster) == list(range(100))
    death = run.events("death")[0]
    assert death["task"] == "mine:0" and death["text"].startswith("Python hung")


def test_a_flood_on_stderr_is_reported_and_blocks_nothing(cluster):
    code = "def f(row):\n    sys.stderr.write('noise\\n' * 10_000)\n    return row"
    run = cluster.run(numbers_to_file(sequence(1_000), mine=python(cluster, code)))
    assert numbers_written(cluster) == list(range(1_000))
    assert "mine prints more than" in json.dumps(run.events("log_flood"))


def test_a_spout_that_gives_only_some_messages_a_position_is_refused(cluster):
    code = "from stormlite import Message\ndef rows(position):\n"
    code += "    yield Message({'n': 1}, position=1)\n    yield {'n': 2}\n"
    cluster.write("mixed.py", code)
    topology = {"spouts": {"rows": {"type": "python", "function": "mixed.py:rows", "outputs": ["n"]}}}
    assert "give each one a position" in cluster.run(topology, expect=1).stderr
