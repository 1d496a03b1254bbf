"""Exported topologies on a real Apache Storm, between topics of a real Kafka."""

import json
import sys
from collections import Counter, defaultdict

import pytest

from harness import ROOT, wait_until
from kafka_server import PASSWORD, USER, running_kafka
from python_code import python
from storm_server import on_storm

pytestmark = pytest.mark.xdist_group("storm")

EXAMPLE = ROOT / "topologies/storm"
AWKWARD = "é😀 ${x} ${ENV-HOME} ${a[0]} \"'\\ #: - \n\t\x7f\u2028"


@pytest.fixture(scope="module")
def kafka():
    with running_kafka() as server:
        yield server


def values(kafka, topic):
    return [json.loads(record.value()) for record in kafka.records(topic)]


def until_committed(kafka, group, count, wait=wait_until):
    wait(lambda: sum(kafka.committed(group).values()) == count, f"offsets that add up to {count}")


def test_the_example_moves_to_storm_and_back_with_each_order_once(cluster, kafka):
    orders, large = kafka.new_topic(2), kafka.new_topic()
    params = ["--set", f"brokers={kafka.brokers}", "--set", f"input={orders}", "--set", f"output={large}"]

    def order(numbers):
        kafka.produce(orders, (json.dumps({"customer": f"c{n}", "cents": 9990 + n}) for n in numbers))

    def run_here(count):
        run = cluster.submit(EXAMPLE / "topology.json", *params)
        until_committed(kafka, "large-orders", count)
        run.stop()

    order(range(100))
    run_here(100)
    order(range(100, 200))
    kafka.produce(orders, ["{broken"])
    with on_storm(cluster, EXAMPLE / "topology.json", [EXAMPLE / "prices.py"], *params) as storm:
        until_committed(kafka, "large-orders", 201, storm.until)
        assert storm.listens_on() <= {"127.0.0.1"}
        assert any("dead letter" in line and '"value":"{broken"' in line for line in storm.log().splitlines())
    order(range(200, 300))
    run_here(301)

    # Whichever wrote a record, it has the same bytes.
    expected = [(f"c{n}", f'{{"customer":"c{n}","euros":{(9990 + n) / 100}}}') for n in range(10, 300)]
    assert Counter((each.key().decode(), each.value().decode()) for each in kafka.records(large)) == Counter(expected)


SPOUT = """
    class C(Spout):
        def read(self, position):
            for n in range(20):
                yield Message({"n": n}, id=n)
            while True:
                yield None

        def ack(self, id):
            open(os.path.join(task().conf["folder"], f"acked-{id}"), "x").close()
    """

DEALER = """
    class C(Bolt):
        def process(self, row):
            print("." * 20_000)
            if row["n"] == 3 and first_time(os.path.join(task().conf["folder"], "failed")):
                raise OSError("only once")
            self.emit(row)
            self.emit(row, "dealt", task=task().task_ids["direct"][row["n"] % 2])
    """

WITNESS = """
    def f(row):
        return {"by": task().component, "task": task().number, "n": row["n"]}
    """

TRICKLE = """
import pystorm
class Trickle(pystorm.Spout):
    waiting = list(range(5))
    def next_tuple(self):
        if self.waiting:
            self.emit(["trickle", 0, self.waiting[-1]], tup_id=str(self.waiting.pop()))
Trickle().run()
"""

BATCHER = """
import os, pystorm
class Batcher(pystorm.BatchingBolt):
    def process_batch(self, key, tuples):
        for tup in tuples:
            self.emit([tup.values.value, self.storm_conf["mine"], os.environ["MINE"]], anchors=[tup])
Batcher().run()
"""


def test_groupings_ticks_replays_nested_values_and_secrets_across_two_workers(cluster, kafka):
    texts, out, dead = kafka.new_topic(), kafka.new_topic(), kafka.new_topic()
    cluster.env |= {"KAFKA_PASSWORD": PASSWORD, "TOKEN": "the-token"}
    config = {"security.protocol": "sasl_ssl", "ssl.ca.location": str(kafka.certificate), "sasl.mechanism": "PLAIN"}
    config |= {"sasl.username": USER, "sasl.password": "${env:KAFKA_PASSWORD}"}
    login = {"type": "kafka", "brokers": kafka.secure_brokers, "config": config}
    conf = {"folder": str(cluster.folder)}
    groupings = {
        "fields": {"fields": ["parity"]},
        "partial_key": {"grouping": "partial_key", "fields": ["same"]},
        "all": {"grouping": "all"},
        "global": {"grouping": "global"},
        "direct": {"from": "dealer", "stream": "dealt", "grouping": "direct"},
    }
    witness = python(cluster, WITNESS, "witness.py", outputs=["by", "task", "n"], parallelism=2)
    bolts = {name: witness | {"inputs": [{"from": "keyed"} | how]} for name, how in groupings.items()}
    streams = {"default": ["n"], "dealt": ["n"]}
    bolts["dealer"] = python(cluster, DEALER, "dealer.py", inputs=["numbers"], outputs=streams, conf=conf)
    bolts["keyed"] = {"type": "map", "inputs": ["dealer"], "set": {"parity": "n % 2", "same": "1"}}
    escaped = AWKWARD.replace("${", "$${")
    bolts["batcher"] = {"type": "shell", "inputs": ["texts"], "command": [sys.executable, "batcher.py"], "tick": "1s"}
    bolts["batcher"] |= {"outputs": ["value", "conf", "env"], "conf": {"mine": escaped}, "env": {"MINE": "as it is"}}
    bolts["parsed"] = {"type": "json", "inputs": ["batcher"], "outputs": ["nested"], "keep": ["conf", "env"]}
    bolts["signed"] = {"type": "map", "inputs": [{"from": "parsed", "grouping": "all"}], "parallelism": 2}
    bolts["signed"] |= {"set": {"token": "'$${' .. '${env:TOKEN}'"}}
    bolts["out"] = login | {"inputs": [*groupings, "signed", "trickle"], "topic": out}
    spouts = {
        "numbers": python(cluster, SPOUT, "spout.py", outputs=["n"], endless=True, conf=conf),
        "texts": login | {"topic": texts, "group": texts},
        "trickle": {"type": "shell", "command": [sys.executable, "trickle.py"], "outputs": ["by", "task", "n"]},
    }
    cluster.write("trickle.py", TRICKLE)
    cluster.write("batcher.py", BATCHER)
    nested = {"list": [1, 2**62, 0.12345678901234568, 1e-300, None, True, {"text": AWKWARD}]}
    kafka.produce(texts, [json.dumps({"nested": nested}), "not JSON"])

    topology = {"spouts": spouts, "bolts": bolts, "settings": {"workers": 2, "message_timeout": "5m"}}
    with on_storm(cluster, topology, list(cluster.folder.glob("*.py")), "--dead-letters", dead) as storm:
        storm.until(lambda: len(list(cluster.folder.glob("acked-*"))) == 20, "the spout to hear every ack")
        until_committed(kafka, texts, 2, storm.until)
        storm.until(lambda: str(values(kafka, out)).count("trickle") == 5, "the shell spout's tuples")
        assert "OSError: only once" in storm.log()
        for secret in (PASSWORD, "the-token"):
            assert secret not in cluster.read("flux.yaml") + storm.log()

    rows = values(kafka, out)
    signed = {"nested": nested, "conf": AWKWARD, "env": "as it is", "token": "${the-token"}
    assert [row for row in rows if "by" not in row] == [signed, signed]
    seen = defaultdict(list)
    for row in rows:
        if "by" in row:
            seen[row["by"]].append((row["n"], row["task"]))
    assert sorted(seen["all"]) == [(n, task) for n in range(20) for task in (0, 1)]
    assert sorted(seen["global"]) == [(n, 0) for n in range(20)]
    assert sorted(seen["direct"]) == [(n, n % 2) for n in range(20)]
    for name in ("fields", "partial_key"):
        assert sorted(n for n, _ in seen[name]) == list(range(20))
    assert len({(n % 2, task) for n, task in seen["fields"]}) == 2
    assert Counter(task for _, task in seen["partial_key"]) == {0: 10, 1: 10}
    [letter] = values(kafka, dead)
    assert (letter["component"], letter["record"]["value"]) == ("parsed", "not JSON")


@pytest.mark.long
def test_a_crash_of_storm_loses_nothing(cluster, kafka):
    numbers, copy, count = kafka.new_topic(3), kafka.new_topic(), 20_000
    kafka.produce(numbers, range(count))
    client = {"type": "kafka", "brokers": kafka.brokers}
    topology = {
        "spouts": {"numbers": client | {"topic": numbers, "group": numbers, "parallelism": 2}},
        "bolts": {
            "flaky": {"type": "fault", "inputs": ["numbers"], "fail_rate": 0.01, "delay": "1ms"},
            "out": client | {"inputs": ["flaky"], "topic": copy, "value": "value"},
        },
    }
    with on_storm(cluster, topology, []) as storm:
        storm.until(lambda: sum(kafka.committed(numbers).values()) > 1000, "some progress")
    assert sum(kafka.committed(numbers).values()) < count
    with on_storm(cluster, topology, []) as storm:
        until_committed(kafka, numbers, count, storm.until)
    assert set(values(kafka, copy)) == set(range(count))
