"""`stormlite host`, with stormlite's own `shell` type in Storm's place."""

import json
import sys
import time

import pytest

from flux import Flux
from harness import BINARY, wait_until
from python_code import python
from workloads import numbers_to_file, numbers_written, pipeline, sequence

OUT = {"type": "file", "path": "out.jsonl"}


def hosted(cluster, topology):
    """The topology with each bolt as it is exported, and a file sink behind the last."""
    flux = Flux(cluster, topology)
    bolts = {name: flux.as_shell(name) | {"inputs": bolt["inputs"]} for name, bolt in topology["bolts"].items()}
    return topology | {"bolts": bolts | {"out": OUT | {"inputs": list(bolts)[-1:]}}}


def by_hand(definition, outputs, **conf):
    conf = {"stormlite.component": json.dumps(definition)} | conf
    return {"type": "shell", "command": [str(BINARY), "host"], "outputs": outputs, "conf": conf}


def hosted_spout(cluster, spout):
    return Flux(cluster, pipeline(spout)).as_shell("source")


@pytest.mark.quick
def test_built_in_bolts_give_what_they_give_here(cluster):
    topology = pipeline(
        sequence(2000),
        text={"type": "map", "set": {"line": "'k' .. n % 7 .. '=' .. n .. ' é'"}},
        words={"type": "split", "field": "line", "parallelism": 2},
        pairs={"type": "filter", "where": "word != 'é'"},
        parts={"type": "regex", "pattern": r"(?P<key>\w+)=(?P<n>\d+)", "types": {"n": "integer"}},
        routed={"type": "route", "routes": {"high": "n >= 1000"}},
        both={"type": "identity", "inputs": [{"from": "routed", "stream": "high"}, "parts"]},
    )
    cluster.run(hosted(cluster, topology))
    here = OUT | {"path": "here.jsonl", "inputs": ["both"]}
    cluster.run(topology | {"name": "here", "bolts": topology["bolts"] | {"out": here}})
    assert len(cluster.rows("out.jsonl")) == 3000
    assert sorted(cluster.read("out.jsonl").splitlines()) == sorted(cluster.read("here.jsonl").splitlines())


def test_fails_drops_and_crashes_are_replayed(cluster):
    flaky = {"type": "fault", "fail_rate": 0.02, "drop_rate": 0.002, "batch": 7, "tick": "20ms", "seed": 1}
    settings = {"max_attempts": "unlimited", "message_timeout": "500ms"}
    run = cluster.submit(hosted(cluster, pipeline(sequence(2000, rate=2000), settings, flaky=flaky)))
    run.until_acked(100)
    run.kill("flaky:0")
    assert run.wait()["messages"]["replayed"] > 0
    assert numbers_written(cluster) == list(range(2000))


def test_a_python_bolts_verdicts_and_prints(cluster):
    code = """
        def f(row):
            print("saw", row["n"], os.environ["MINE"])
            if row["n"] == 1:
                raise Reject("not one")
            if row["n"] == 2 and first_time("retried"):
                raise Retry(0.3)
            if row["n"] == 3:
                raise KeyError("never three")
            return {"n": row["n"]}
        """
    cluster.env["TOKEN"] = "the-token"
    mine = python(cluster, code, outputs=["n"], concurrency=4, env={"MINE": "${env:TOKEN}"})
    run = cluster.run(hosted(cluster, pipeline(sequence(5), {"max_attempts": 2}, mine=mine)), expect=3)
    assert numbers_written(cluster) == [0, 2, 4]
    [letter] = run.dead_letters()
    assert "never three" in letter["error"]
    assert 'dead letter: {"component":"mine","error":"not one","record":{"n":1,"payload":""}}' in run.logs()
    assert "saw 4 ***" in run.logs()
    assert not run.events("stray_output")


def test_dead_letters_take_their_stream_if_it_is_declared(cluster):
    cluster.write("in.txt", b'{"n": "\\u00e9"}\nnot \xff JSON\n')
    streams = {"default": ["n"], "stormlite_dead_letters": ["key", "message"]}
    dead = OUT | {"path": "dead.jsonl", "inputs": [{"from": "parse", "stream": "stormlite_dead_letters"}]}
    parse = by_hand({"type": "json", "outputs": ["n"]}, streams)
    cluster.run(pipeline({"type": "file", "path": "in.txt"}, parse=parse, out=OUT, dead=dead))
    assert numbers_written(cluster) == ["é"]
    [letter] = cluster.rows("dead.jsonl")
    assert (letter["key"], json.loads(letter["message"])["record"]) == ("parse", {"line": "not \udcff JSON"})


def test_a_call_that_outlasts_the_heartbeats_is_no_hang(cluster):
    slow = python(cluster, "def f(row):\n  for _ in range(25): time.sleep(0.1); extend()\n  return row")
    run = cluster.run(hosted(cluster, pipeline(sequence(3), {"hang_timeout": "2s"}, slow=slow | {"concurrency": 3})))
    assert numbers_written(cluster) == [0, 1, 2]
    assert not run.events("death")


def test_a_hosted_shell_bolt_gets_its_secret_its_ticks_and_task_ids(cluster):
    body = """
import os, pystorm
class Mine(pystorm.Bolt):
    auto_ack, waiting = False, []
    def process(self, tup):
        self.waiting.append(tup)
    def process_tick(self, tick):
        while self.waiting:
            tup = self.waiting.pop()
            tasks = self.emit([tup.values.n], anchors=[tup], need_task_ids=True)
            assert (tasks, os.environ["MINE"]) == ([3], "$the-token"), tasks
            self.ack(tup)
Mine().run()
"""
    cluster.write("mine.py", body)
    cluster.env["TOKEN"] = "the-token"
    mine = {"type": "shell", "command": [sys.executable, "mine.py"], "outputs": ["n"], "tick": "50ms"}
    topology = pipeline(sequence(200), mine=mine | {"env": {"MINE": "${sign}${env:TOKEN}"}})
    run = cluster.run(hosted(cluster, topology | {"params": {"sign": "$"}}))
    assert numbers_written(cluster) == list(range(200))
    assert run.messages()["failed"] == 0


@pytest.mark.parametrize("ackers", [0, 1])
def test_a_python_spout_is_replayed_and_hears_one_ack_for_each_message(cluster, ackers):
    code = """
        class C(Spout):
            def read(self, position):
                for n in range(0, 400, 2):
                    yield Message({"n": n}, {"n": n + 1}, id=n)

            def ack(self, id):
                with open("acked", "a") as file:
                    print(id, file=file)
        """
    spout = hosted_spout(cluster, python(cluster, code, outputs=["n"]))
    spout["conf"]["topology.acker.executors"] = ackers
    flaky = {"type": "fault", "fail_rate": 0.1 * ackers}
    run = cluster.submit(numbers_to_file(spout, {"checkpoint_interval": "50ms"}, flaky=flaky))
    wait_until(lambda: cluster.read("acked").count("\n") >= 200, "every ack")
    assert (run.stop()["messages"]["failed"] > 0) == bool(ackers)
    assert sorted(map(int, cluster.read("acked").split())) == list(range(0, 400, 2))
    assert sorted(numbers_written(cluster)) == list(range(400))


def test_a_hosted_shell_spout_does_its_own_replaying(cluster):
    body = """
import pystorm
class Mine(pystorm.Spout):
    waiting = list(range(100))
    def next_tuple(self):
        if self.waiting:
            n = self.waiting.pop()
            self.emit([n], tup_id=n)
    def fail(self, n):
        self.waiting.append(n)
Mine().run()
"""
    cluster.write("mine.py", body)
    cluster.env["PYTHON"] = sys.executable
    spout = hosted_spout(cluster, {"type": "shell", "command": ["${env:PYTHON}", "mine.py"], "outputs": ["n"]})
    run = cluster.submit(numbers_to_file(spout, flaky={"type": "fault", "fail_rate": 0.2}))
    run.until_acked(100)
    assert run.stop()["messages"]["failed"] > 0
    assert sorted(numbers_written(cluster)) == list(range(100))


def test_a_spouts_tasks_share_its_numbers_and_its_rate(cluster):
    run = cluster.submit(numbers_to_file(hosted_spout(cluster, sequence(100, rate=100, parallelism=2))))
    began = time.monotonic()
    run.until_acked(100)
    assert time.monotonic() - began > 0.5
    run.stop()
    assert sorted(numbers_written(cluster)) == list(range(100))


@pytest.mark.parametrize(
    ("bolt", "cause"),
    [
        (by_hand({"type": "count"}, ["count"]), '"mine" keeps its state in checkpoints'),
        (by_hand({"type": "filter", "were": "n"}, ["n", "payload"]), 'did you mean "where"?'),
        (by_hand({"type": "identity"}, ["n"]), 'emits the fields ["n","payload"] on the stream "default"'),
        (by_hand({"type": "filter", "where": "$${env:UNSET}"}, ["n"]), 'the environment variable "UNSET" is not set'),
        (by_hand({"type": "discard"}, [], **{"stormlite.format": 2}), "exported by another version"),
        (by_hand("split", []), "cannot read Storm's handshake"),
        (by_hand({}, []) | {"conf": {}}, 'has no "stormlite.component"'),
    ],
)
def test_a_host_that_cannot_start_says_why(cluster, bolt, cause):
    assert cause in cluster.run(pipeline(sequence(1), mine=bolt), expect=1).stderr


def test_a_tuple_that_cannot_be_carried_is_a_dead_letter(cluster):
    context = {"taskid": 2, "componentid": "mine", "task->component": {"1": "source", "2": "mine"}}
    context |= {"stream->outputfields": {"default": ["n"]}, "stream->target->grouping": {}}
    context |= {"source->stream->grouping": {"source": {"default": {"type": "SHUFFLE"}}}}
    context |= {"source->stream->fields": {"source": {"default": ["n"]}}}
    conf = {"topology.name": "test", "stormlite.component": '{"type": "identity"}'}
    messages = [{"pidDir": str(cluster.write("pids/other", "").parent), "conf": conf, "context": context}]
    for id, value in enumerate([2**64, json.loads("[" * 100 + "]" * 100), "x" * (17 << 20), 7]):
        messages.append({"id": str(id), "comp": "source", "stream": "default", "task": 1, "tuple": [value]})
    said = cluster.cli("host", input="".join(json.dumps(each) + "\nend\n" for each in messages)).stdout
    pid, *answers = map(json.loads, said.split("\nend\n")[:-1])
    assert (cluster.folder / "pids" / str(pid["pid"])).exists()
    answers = [each for each in answers if each.get("msg") != "busy"]  # a sign of life, which goes by the clock
    assert [each["command"] for each in answers] == ["log", "error", "ack"] * 3 + ["emit", "ack"]
    assert str(2**64) in answers[0]["msg"]
