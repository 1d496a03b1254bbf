"""What `stormlite export storm` writes and refuses. test_storm.py runs the result."""

import json
import random

import pytest

from flux import Flux
from harness import ROOT
from python_code import python
from workloads import pipeline, sequence

KAFKA = {"type": "kafka", "topic": "in", "group": "g"}
SHELL = {"type": "shell", "command": ["node", "bolt.js"], "outputs": ["n"]}


def refusals(cluster, topology, *arguments):
    result = cluster.cli("export", "storm", topology, *arguments, expect=2)
    assert result.stdout == ""
    return result.stderr.splitlines()


def assert_refused(lines, *causes):
    assert len(lines) == len(causes), lines
    for line, cause in zip(lines, causes, strict=True):
        assert cause in line


def definition(flux, name):
    return json.loads(flux.conf(name)["stormlite.component"])


@pytest.mark.quick
def test_the_example(cluster):
    flux = Flux(cluster, ROOT / "topologies/storm/topology.json", "--set", "output=big")
    path = [(each["from"], each["to"]) for each in flux.document["streams"]]
    names = ["orders-kafka", "orders", "large", "priced", "out", "out-kafka"]
    assert path == list(zip(names, names[1:], strict=False))
    assert definition(flux, "large") == {"type": "filter", "where": "cents >= 10000"}
    assert flux.objects["priced"]["parallelism"] == 2
    assert flux.calls("out-kafka", "withTopicSelector") == [["big"]]
    assert "resources/" in flux.summary


def test_all_that_would_not_be_right_is_refused_at_once_by_name(cluster):
    cluster.write("in.txt", "")
    keyed = "class C(KeyedBolt):\n  def process(self, row, state): pass"
    deaf = "class C(Spout):\n  def read(self, position): yield\n  def fail(self, id): pass"
    spouts = {
        "lines": {"type": "file", "path": "in.txt"},
        "posts": {"type": "stdin"},
        "entries": {"type": "redis", "stream": "s", "group": "g"},
        "pages": python(cluster, "def f(position): yield", "pages.py", outputs=["n"]),
        "orders": python(cluster, deaf, "orders.py", outputs=["n"]),
        "records": KAFKA | {"rate": 5, "format": "bytes", "metadata": ["headers"], "config": {"debug": "all"}},
    }
    bolts = {
        "counts": {"type": "count"},
        "totals": python(cluster, keyed, by=["line"]),
        "out": {"type": "file", "path": "out.jsonl"},
        "odd": SHELL | {"outputs": {"__mine": ["n"], "empty": []}},
    }
    bolts = {name: bolt | {"inputs": ["lines"]} for name, bolt in bolts.items()}
    lines = refusals(cluster, {"name": "a.b", "spouts": spouts, "bolts": bolts})
    assert_refused(
        lines,
        'a.b.topology.json:2:11: Storm allows no "."',
        'the file spout "lines" has a position that needs checkpoints',
        'the stdin spout "posts" keeps its input in a journal',
        'the redis spout "entries" has a position',
        'the python spout "pages" has a position',
        'the python spout "orders" has a position',
        'the kafka spout "records" has a "rate"',
        "reads bytes",
        'emits "headers"',
        'sets "debug"',
        'the count bolt "counts" keeps its state in checkpoints',
        'the python bolt "totals" keeps its state',
        'the file bolt "out" writes its output at checkpoints',
        'the stream "__mine", whose name is reserved',
        'no fields in the stream "empty"',
    )
    assert all("; " in line for line in lines), "each says what to do instead"


def test_settings_carry_over(cluster):
    settings = {"message_timeout": "1500ms", "hang_timeout": "2m", "ackers": 3, "workers": 4, "max_pending": 50}
    flux = Flux(cluster, pipeline(KAFKA | {"start": "end"}, settings | {"checkpoint_interval": "5s"}))
    keys = ["message.timeout.secs", "subprocess.timeout.secs", "acker.executors", "workers", "max.spout.pending"]
    assert [flux.document["config"][f"topology.{key}"] for key in keys] == [2, 120, 3, 4, 50]
    assert flux.calls("source-builder", "setOffsetCommitPeriodMs") == [[5000]]
    assert flux.calls("source-builder", "setFirstPollOffsetStrategy") == [["UNCOMMITTED_LATEST"]]
    assert flux.document["bolts"] == []


def test_a_slow_bolt_lowers_what_is_pending(cluster):
    flux = Flux(cluster, pipeline(sequence(parallelism=3), slow=python(cluster, "def f(row): pass", rate=2)))
    assert flux.document["config"]["topology.max.spout.pending"] == 10


def test_a_shell_component_goes_as_it_is(cluster):
    options = {"tick": "2s", "conf": {"mine": [1, {"on": 0.5}], "none": None}, "env": {"N": 5}}
    flux = Flux(cluster, pipeline(SHELL, mine=SHELL | options))
    assert flux.objects["source"]["className"].endswith("FluxShellSpout")
    assert flux.objects["mine"]["constructorArgs"] == [["node", "bolt.js"]]
    assert flux.conf("mine") == {"mine": [1, {"on": 0.5}], "topology.tick.tuple.freq.secs": 2}
    assert flux.calls("mine", "setEnv") == [[{"N": "5"}]]


@pytest.mark.parametrize(
    "options",
    [
        {"tick": "100ms"},
        {"command": ["python3", "bolt.py"]},
        {"command": ["node", "é.js"]},
        {"env": {"PATH": "/bin"}},
        {"env": {"ref": "source"}},
        {"conf": {"mine": {"ref": "source"}}},
        {"conf": {"mine": "${env:HOME}"}},
    ],
)
def test_a_shell_component_is_hosted_where_storm_would_get_it_wrong(cluster, options):
    flux = Flux(cluster, pipeline(SHELL | {"outputs": ["user-id"]}, mine=SHELL | options))
    assert definition(flux, "mine") == SHELL | options
    assert "hosted, because" in flux.summary


def test_secrets_stay_references(cluster):
    cluster.env |= {"PASSWORD": "hunter2-staple", "PIN": "937", "HOST": "far.example"}
    config = {"sasl.mechanisms": "SCRAM-SHA-256", "sasl.username": 'a"b', "sasl.password": "${env:PASSWORD}"}
    spout = KAFKA | {"brokers": ["${env:HOST}:9092", "b:9092"], "config": config}
    mine = python(cluster, "def f(row): pass", conf={"url": "${url}!", "n": "${n}"}, concurrency="${env:PIN}")
    params = {"url": "db://u:${env:PASSWORD}@$${host}", "n": 5}
    flux = Flux(cluster, pipeline(spout, mine=mine) | {"params": params})
    for secret in ("hunter2", "937", "far.example"):
        assert secret not in flux.text + flux.summary
    assert definition(flux, "mine")["conf"] == {"url": "db://u:${env:PASSWORD}@$${host}!", "n": 5}
    assert flux.objects["source-builder"]["constructorArgs"][0] == "${env:HOST}:9092,b:9092"
    [[properties]] = flux.calls("source-builder", "setProp")
    assert properties["sasl.jaas.config"].endswith(
        r'ScramLoginModule required username="a\"b" password="${env:PASSWORD}";'
    )
    assert "HOST, PASSWORD, PIN" in flux.summary


def test_a_secret_that_storm_needs_in_the_file_is_refused(cluster):
    cluster.env |= {"TOPIC": "hidden-topic", "N": "2", "PATTERN": "(?P<hidden>.)", "QUOTED": 'hidden"'}
    config = {"sasl.mechanism": "PLAIN", "sasl.username": "u", "sasl.password": "${env:QUOTED}"}
    topology = pipeline(
        KAFKA | {"topic": "${env:TOPIC}", "config": config},
        {"workers": "${env:N}"},
        parts={"type": "regex", "pattern": "${env:PATTERN}", "parallelism": "${env:N}"},
    )
    lines = refusals(cluster, topology)
    assert_refused(lines, '"topic" from the environment', "with a quote", '"pattern"', '"parallelism"', '"workers"')
    assert "hidden" not in str(lines)


def test_any_text_stays_text(cluster):
    dice = random.Random(1)
    pieces = [*"\"'\\#:-?[]{},&*!|>%@` \n\r\t\0\x1b\x7f\x85\u2028\ufeffé$", "${x}"]
    pieces += ["no", "null", "1e3", "0x1", "---", "!!"]
    texts = sorted({"".join(dice.choices(pieces, k=dice.randint(1, 5))) for _ in range(500)} | set(pieces))
    escaped = [text.replace("${", "$${") for text in texts]
    conf = {"table": dict(zip(texts, escaped, strict=True))}
    flux = Flux(cluster, pipeline(SHELL | {"outputs": escaped, "conf": conf}))
    assert flux.calls("source", "setNamedStream") == [["default", texts]]
    assert flux.conf("source") == {"table": {text: text for text in texts}}
    assert flux.text.isascii()
    assert "${" not in flux.text


def test_paths_in_the_topologys_folder_stay_relative(cluster):
    near, far = ({"type": "fault", "fail_while": path} for path in ("./sub/down", "/var/down"))
    flux = Flux(cluster, pipeline(sequence(), near=near, far=far))
    assert [definition(flux, name)["fail_while"] for name in ("near", "far")] == ["sub/down", "/var/down"]


def test_added_components_take_no_name_that_is_in_use(cluster):
    flux = Flux(cluster, pipeline(KAFKA | {"format": "json"}, **{"source-kafka": {"type": "discard"}}))
    assert [each["id"] for each in flux.document["spouts"]] == ["source-kafka2"]


def test_wrong_arguments(cluster):
    topology = pipeline(SHELL | {"conf": {"mine": "${p}"}}) | {"params": {"p": ""}}
    assert "the only system is storm" in cluster.cli("export", "flink", topology, expect=2).stderr
    assert_refused(refusals(cluster, topology, "--dead-letters", "a b"), "is not a topic's name")
    assert_refused(refusals(cluster, topology, "--dead-letters", "dead"), 'first "kafka" spout or sink')
    assert_refused(refusals(cluster, pipeline(KAFKA), "--dead-letters", KAFKA["topic"]), "would read the dead letters")
    assert_refused(refusals(cluster, topology, "--set", "p=\udcff"), "not UTF-8")
