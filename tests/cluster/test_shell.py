"""Storm's multilang protocol, with the real pystorm and with Node."""

import json
import signal
import sys
import textwrap
from collections import Counter

import psutil
import pytest

from harness import ROOT, SANITIZED, Run, send_signal, wait_until
from workloads import counts_in, numbers_written, pipeline, sequence

OUT = {"type": "file", "path": "out.jsonl"}


@pytest.fixture
def pystorm(cluster):
    """Makes a component from the body of a subclass of one of pystorm's."""

    def component(base, body, **options):
        source = f"import json, os, sys, time, pystorm\nclass Mine(pystorm.{base}):\n"
        source += textwrap.indent(textwrap.dedent(body), "    ") + "\nMine().run()\n"
        script = cluster.write(f"child{len(list(cluster.folder.glob('child*')))}.py", source)
        return {"type": "shell", "command": [sys.executable, script.name], "outputs": ["n"]} | options

    return component


@pytest.fixture
def bolt(pystorm):
    """A bolt that runs these statements, with the tuple's first value as n."""
    return lambda statements, **options: pystorm(
        "Bolt", f"def process(self, tup):\n    n = tup.values[0]\n{textwrap.indent(statements, '    ')}", **options
    )


def child_of(run, task):
    return wait_until(psutil.Process(run.pid_of(task)).children, "the subprocess")[0]


@pytest.mark.quick
def test_the_example_runs_pystorm_and_node(cluster):
    cluster.run(ROOT / "topologies/shell/topology.json", "--set", f"python={sys.executable}", "--set", "output=out")
    words = (ROOT / "topologies/sample.txt").read_text().lower().split()
    assert counts_in(cluster.folder / "out") == Counter(words)


def test_the_handshake_describes_the_topology(cluster, pystorm):
    body = """
        def process(self, tup):
            self.emit([[self.storm_conf, self.context, os.environ["MINE"], tup.values.user_id, tup.values.from_]])
        """
    cluster.write("in.csv", "user-id,from\n7,here\n")
    inputs = [{"from": "source", "fields": ["from"]}]
    mine = pystorm("Bolt", body, conf={"mine": [1]}, env={"MINE": 5}, inputs=inputs)
    cluster.run(pipeline({"type": "file", "path": "in.csv", "format": "csv"}, mine=mine, out=OUT))
    [[conf, context, *values]] = numbers_written(cluster)
    assert (conf["topology.name"], conf["mine"], values) == ("test", [1], ["5", "7", "here"])
    assert context == {
        "taskid": 2,
        "componentid": "mine",
        "task->component": {"1": "source", "2": "mine", "3": "out"},
        "streams": ["default"],
        "stream->outputfields": {"default": ["n"]},
        "stream->target->grouping": {"default": {"out": {"type": "SHUFFLE"}}},
        "source->stream->grouping": {"source": {"default": {"type": "FIELDS", "fields": ["from"]}}},
        "source->stream->fields": {"source": {"default": ["user_id", "from_"]}},
    }


def test_streams_direct_emits_task_ids_logs_and_metrics(cluster, bolt):
    statements = (
        "tasks = self.emit([n], stream='all', need_task_ids=True)\n"
        "nobody = self.emit([n], stream='unread', need_task_ids=True)\n"
        "self.emit([[sorted(tasks), nobody]], direct_task=5)\n"
        "self.log('careful', level='warn'); self.report_metric('ratio', 0.5)"
    )
    run = cluster.run(
        pipeline(
            sequence(20),
            mine=bolt(statements, outputs={"default": ["n"], "all": ["n"], "unread": ["n"]}),
            both={
                "type": "discard",
                "parallelism": 2,
                "inputs": [{"from": "mine", "stream": "all", "grouping": "all"}],
            },
            out=OUT | {"inputs": [{"from": "mine", "grouping": "direct"}]},
        )
    )
    assert numbers_written(cluster) == [[[3, 4], []]] * 20
    assert "warning: careful" in run.logs() and "metric ratio: 0.5" in run.logs()


def test_values_come_back_unaltered(cluster, bolt):
    text = b'plain\n\xe9 is not UTF-8 \xf0\x9f\x92\x80\nend\n"quoted" \\udc80\n'
    cluster.write("in.txt", text)
    cluster.run(
        pipeline({"type": "file", "path": "in.txt"}, mine=bolt("self.emit([n])"), out=OUT | {"format": "lines"})
    )
    assert (cluster.folder / "out.jsonl").read_bytes() == text


def test_a_batching_bolt_is_not_starved(cluster, pystorm):
    body = """
        def process_batch(self, key, tups):
            for tup in tups:
                self.emit([[tup.values.n, len(tups)]], anchors=[tup])
        """
    run = cluster.run(pipeline(sequence(3000), mine=pystorm("BatchingBolt", body, tick="500ms"), out=OUT))
    assert [n for n, _ in numbers_written(cluster)] == list(range(3000))
    assert max(size for _, size in numbers_written(cluster)) > 100
    assert run.messages()["replayed"] == 0 and not run.events("mistake")


def test_the_search_for_a_bad_tuple_does_not_wait_for_a_batching_bolts_ticks(cluster, pystorm):
    body = """
        exit_on_exception = False
        def process_batch(self, key, tups):
            assert all(tup.values.n != 77 for tup in tups)
            for tup in tups:
                self.emit([tup.values.n], anchors=[tup])
        """
    cluster.run(pipeline(sequence(200), mine=pystorm("BatchingBolt", body, tick="1500ms"), out=OUT), expect=3)
    assert numbers_written(cluster) == [n for n in range(200) if n != 77]


def test_a_burst_into_a_bolt_that_turns_slow_is_not_replayed(cluster, bolt):
    run = cluster.run(pipeline(sequence(2400), {"message_timeout": "2s"}, mine=bolt("time.sleep(0.01 * (n >= 2000))")))
    assert (run.messages()["acked"], run.messages()["replayed"]) == (2400, 0)


def test_a_huge_fan_out_waits_for_a_slow_reader(cluster, bolt):
    mine = bolt("for i in range(10**9): self.emit(['x' * 10_000])")
    run = cluster.submit(pipeline(sequence(1), mine=mine, slow={"type": "fault", "delay": "1ms"}))
    run.until(lambda _: run.component("slow")["executed"] > 1500)
    assert run.component("mine")["emitted"] < 1500 + 5000
    run.stop("--now")


def test_a_forgotten_ack_times_out_and_a_second_ack_is_reported(cluster, pystorm):
    body = """
        auto_ack = False
        seen = set()
        def process(self, tup):
            n = tup.values.n
            self.emit([n])
            for _ in range({3: 3 in self.seen, 1: 2}.get(n, 1)):
                self.ack(tup)
            self.seen.add(n)
        """
    run = cluster.run(pipeline(sequence(5), {"message_timeout": "1s"}, mine=pystorm("Bolt", body), out=OUT))
    assert numbers_written(cluster) == list(range(5)) and run.messages()["timed_out"] >= 1
    assert "mine acked a tuple" in run.events("mistake")[0]["text"]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("raise ValueError('unlucky')", "ValueError: unlucky"),
        ("os._exit(7)", "exited with status 7"),
        ("self.emit([n, n])", 'gives the stream "default" the fields [n]'),
        ("self.emit([n], stream='other')", 'undeclared stream "other"'),
        ("self.emit([n], stream='other', anchors=[])", 'undeclared stream "other"'),
        ("self.emit([2**70])", "beyond the signed 64 bits"),
        ("""os.write(1, b'{"command": "emit", oops}\\nend\\n')""", "cannot be read"),
    ],
)
def test_a_record_that_goes_wrong_is_the_only_dead_letter(cluster, bolt, mistake, words):
    mine = bolt(f"if n == 3: {mistake}\nself.emit([n])")
    run = cluster.run(pipeline(sequence(6), {"max_attempts": 2}, mine=mine, out=OUT), expect=3)
    assert numbers_written(cluster) == [0, 1, 2, 4, 5]
    [letter] = run.dead_letters()
    assert words in letter["error"] and letter["bolt"].startswith("mine")
    assert not run.events("mistake")


def test_stray_output_and_a_flood_are_named_and_lose_nothing(cluster, bolt):
    statements = (
        "print(['hello', {'n': n}, json.dumps({'n': n}), 'end'][n % 4], end='\\n' * (n % 3), flush=True)\n"
        "sys.stderr.write('noise\\n' * 20_000)\nself.emit([n])"
    )
    run = cluster.run(pipeline(sequence(120), mine=bolt(statements), out=OUT))
    assert numbers_written(cluster) == list(range(120)) and run.messages()["replayed"] == 0
    [event] = run.events("stray_output")
    assert "print()" in event["text"] and '"mine"' in event["text"]
    assert run.events("log_flood")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["no-such-interpreter"], "No such file or directory"),
        ([sys.executable, "-c", "import no_such_module"], "No module named 'no_such_module'"),
        (["echo", "usage: something else"], "usage: something else"),
        (["sleep", "1000"], "gave no answer for 1s"),
    ],
)
def test_a_child_that_cannot_start_fails_submit(cluster, command, words):
    settings = {"hang_timeout": "1s"} if command[0] == "sleep" else {}
    error = cluster.cli("submit", pipeline(sequence(), settings, mine={"type": "shell", "command": command}), expect=1)
    assert words in error.stderr and "mine" in error.stderr


def test_a_command_line_in_one_text_is_refused(cluster):
    topology = pipeline(sequence(), mine={"type": "shell", "command": "python3 split.py"})
    assert '["python3", "split.py"]' in cluster.cli("validate", topology, expect=2).stderr


def test_an_error_in_initialize_fails_submit(cluster, pystorm):
    spout = pystorm("Spout", "def initialize(self, conf, context): conf['password']")
    assert "KeyError: 'password'" in cluster.cli("submit", pipeline(spout), expect=1).stderr


def test_a_stopped_child_is_restarted_and_a_slow_one_is_not(cluster, bolt):
    slow = bolt("time.sleep(0.2)", inputs=["source"])
    settings = {"hang_timeout": "3s"}
    run = cluster.submit(pipeline(sequence(25, rate=10), settings, stopped=bolt("self.emit([n])"), out=OUT, slow=slow))
    send_signal(child_of(run, "stopped:0").pid, signal.SIGSTOP)
    run.wait()
    assert numbers_written(cluster) == list(range(25))
    assert (run.worker("stopped:0")["restarts"], run.worker("slow:0")["restarts"]) == (1, 0)
    assert '"stopped" hung' in run.events("death")[0]["text"]


def test_without_ackers_the_end_waits_for_the_child(cluster, pystorm):
    body = "def process_batch(self, key, tups):\n    for tup in tups: self.emit([tup.values.n])"
    mine = pystorm("BatchingBolt", body, conf={"topology.tick.tuple.freq.secs": 0.1})
    cluster.run(pipeline(sequence(100), {"ackers": 0}, mine=mine, out=OUT))
    assert numbers_written(cluster) == list(range(100))


# Emits each of `plan` in one next_tuple(), and notes what it hears.
PLANNED_SPOUT = """
    plan = {plan}
    def next_tuple(self):
        for value, id in self.plan.pop(0) if self.plan else []:
            self.emit([value], tup_id=id, need_task_ids={need_task_ids})
    def note(self, *what):
        with open("heard.jsonl", "a") as file: print(json.dumps(what), file=file)
    def activate(self): self.note("activate")
    def deactivate(self): self.note("deactivate")
    def ack(self, id): self.note("ack", id)
    def fail(self, id): self.note("fail", id)
    """


@pytest.mark.parametrize("need_task_ids", [False, True])
def test_a_spout_hears_one_verdict_for_each_id_unchanged(cluster, pystorm, need_task_ids):
    ids = [0, "0", 1.0, [1, None], {"a": "é"}, 2**64 - 1, 2**100, False]
    plan = [[(1, id)] for id in ids] + [[(1, None)], [(1, "good"), (2, "good"), (1, "bad"), (-1, "bad"), (1, "bad")]]
    spout = pystorm("Spout", PLANNED_SPOUT.format(plan=plan, need_task_ids=need_task_ids))
    judge = pystorm(
        "Bolt", "auto_ack = False\ndef process(self, tup): (self.ack if tup.values.n > 0 else self.fail)(tup)"
    )
    run = cluster.submit(pipeline(spout, judge=judge))
    wait_until(lambda: len(cluster.rows("heard.jsonl")) >= len(ids) + 3, "the verdicts")
    run.stop()
    first, *rest = cluster.rows("heard.jsonl")
    expected = [["ack", id] for id in [*ids, "good"]] + [["fail", "bad"], ["deactivate"]]
    assert first == ["activate"] and sorted(map(json.dumps, rest)) == sorted(map(json.dumps, expected))


def test_emits_under_one_id_are_one_message_however_slowly_they_come(cluster, pystorm):
    body = """
        plan = [([1, -1], "bad"), ([2, 3], "good")]
        def next_tuple(self):
            values, id = self.plan.pop(0) if self.plan else ([], None)
            for value in values:
                self.emit([value], tup_id=id)
                time.sleep(0.3)
        """
    picky = {"type": "fault", "match": "-1", "fail_rate": 1}
    run = cluster.submit(pipeline(pystorm("Spout", body), picky=picky, out=OUT))
    wait_until(lambda: 3 in numbers_written(cluster), "the good message")
    run.stop()
    assert numbers_written(cluster) == [2, 3]


def test_a_spout_is_acked_without_ackers_and_follows_pauses(cluster, pystorm):
    spout = pystorm("Spout", PLANNED_SPOUT.format(plan=[[(1, "a")]], need_task_ids=True))
    run = cluster.submit(pipeline(spout, {"ackers": 0}, sink={"type": "discard"}))
    for count, verb in enumerate(["pause", "unpause", "stop"], 2):
        wait_until(lambda count=count: len(cluster.rows("heard.jsonl")) == count, f"the word before {verb}")
        cluster.cli(verb, run.name)
    run.wait(expect=None)
    assert cluster.rows("heard.jsonl") == [["activate"], ["ack", "a"], ["deactivate"], ["activate"], ["deactivate"]]


def test_a_reliable_spout_gives_exact_results_through_fails_and_kills(cluster, pystorm):
    body = """
        max_fails = 1000
        n = 0
        def next_tuple(self):
            if self.n < 600 and (self.n < 300 or os.path.exists("go")) and len(self.unacked_tuples) < 100:
                self.emit([self.n], tup_id=self.n)
                self.n += 1
        """
    flaky = {"type": "fault", "fail_rate": 0.05, "seed": 1}
    run = cluster.submit(pipeline(pystorm("ReliableSpout", body), flaky=flaky, out=OUT))
    child = child_of(run, "source:0")
    run.kill("flaky:0")
    cluster.write("go", "")
    run.kill("out:0")
    wait_until(lambda: len(set(numbers_written(cluster))) == 600, "every number")
    assert child_of(run, "source:0") == child
    run.stop()
    assert sorted(numbers_written(cluster)) == list(range(600))


def test_a_spout_without_ids_waits_for_a_slow_bolt(cluster, pystorm):
    spout = pystorm("Spout", "def next_tuple(self):\n    while True: self.emit(['x' * 10_000])")
    run = cluster.submit(pipeline(spout, slow={"type": "fault", "delay": "1ms"}))
    run.until(lambda _: run.component("slow")["executed"] > 1500)
    assert SANITIZED or psutil.Process(run.pid_of("source:0")).memory_info().rss < 100 << 20
    assert run.component("source")["emitted"] < 1500 + 5000
    run.stop("--now")


def test_a_spout_that_emits_wrongly_fails_the_topology(cluster, pystorm):
    spout = pystorm("Spout", "def next_tuple(self): self.emit([1, 2], tup_id=1)")
    assert '"source" emitted [1,2]' in cluster.cli("run", pipeline(spout), expect=1).stderr


def test_an_asynchronous_node_spout_that_waits_for_task_ids(cluster):
    # As strict as Storm's own adapter: no overlapping `next`, and no answer that was not asked for.
    cluster.write(
        "spout.js",
        """
        const send = (message) => console.log(JSON.stringify(message, null, 1) + "\\nend");
        let n = 0, busy = false, asked = 0;
        require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
          if (line === "end") return;
          const message = JSON.parse(line);
          if (message.pidDir) return send({ pid: process.pid });
          if (Array.isArray(message)) {
            if (asked-- === 0) throw new Error("task ids out of the blue");
            if (asked === 0) { busy = false; send({ command: "sync" }); }
            return;
          }
          if (busy) throw new Error("a command during next");
          if (message.command !== "next") return send({ command: "sync" });
          busy = true;
          setTimeout(() => {
            for (; asked < 3; ++asked, ++n) send({ command: "emit", id: n, tuple: [n], task: 0 });
          }, 1);
        });
        """,
    )
    run = cluster.run(
        pipeline({"type": "shell", "command": ["node", "spout.js"], "outputs": ["n"]}, out=OUT), "--limit", 100
    )
    assert numbers_written(cluster) == list(range(100)) and not run.events("death")


def test_anchors_may_be_many_or_ticks_or_a_bare_string(cluster, pystorm):
    body = """
        auto_ack = False
        kept = []
        def process(self, tup):
            self.send_message({"command": "emit", "tuple": [0], "anchors": tup.id, "need_task_ids": False})
            self.kept.append(tup)
        def process_tick(self, tick):
            assert tick.values == (0.05,)
            if self.kept:
                self.emit([len(self.kept)], anchors=[tick, *self.kept])
            while self.kept:
                self.ack(self.kept.pop())
            self.ack(tick)
        """
    run = cluster.run(pipeline(sequence(200), mine=pystorm("Bolt", body, tick="50ms"), out=OUT))
    assert (numbers_written(cluster).count(0), sum(numbers_written(cluster))) == (200, 200)
    assert not run.events("mistake") and not run.events("death")


def test_ctrl_c_does_not_reach_the_child(cluster, bolt):
    command = cluster.start("run", pipeline(sequence(rate=200), mine=bolt("self.emit([n])"), out=OUT))
    wait_until(lambda: numbers_written(cluster), "output")
    send_signal(-command.pid, signal.SIGINT)
    command.communicate(timeout=cluster.patience)
    status = Run(cluster).status()
    assert status["state"] == "stopped" and not Run(cluster).events("death")
    assert numbers_written(cluster) == list(range(status["messages"]["emitted"]))
