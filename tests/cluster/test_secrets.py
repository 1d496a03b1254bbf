"""A value from the environment that a bolt has copied into its tuples is masked wherever they are shown."""

import base64
import json

import pytest

from harness import json_lines
from python_code import python
from web import fetch, serve
from workloads import pipeline, sequence

WORD = 'Zq"hunter2Xv'
PIN = "73519842"


def start(cluster, code, **bolts):
    cluster.env |= {"WORD": WORD, "PIN": PIN}
    copy = python(cluster, code, outputs=["k"], env={"WORD": "${env:WORD}", "PIN": "${env:PIN}"})
    return cluster.submit(pipeline(sequence(rate=100), copy=copy, **bolts))


def assert_masked(text):
    assert "***" in text
    for piece in ("Zq", "Xv", "hunter", PIN, base64.b64encode(WORD.encode()).decode()[:8]):
        assert piece not in text


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        ("word * 400", "***" * 400),
        ("'y' * (285 + row['n'] % 9) + word", None),
        ("word.encode()", "Kioq"),
        ("{word: [word]}", {"***": ["***"]}),
        ("int(os.environ['PIN'])", "***"),
    ],
    ids=["long", "across the cut", "bytes", "nested", "number"],
)
def test_no_view_of_a_tuple_shows_a_secret(cluster, value, shown):
    code = f"def f(row):\n  word = os.environ['WORD']\n  return {{'k': [{value}, word]}}"
    count = {"type": "count", "by": ["k"], "emit_every": "100ms"}
    run = start(cluster, code, count=count, refuse={"type": "fault", "reject_rate": 1})
    run.until(lambda status: status["dead_letters"] > 0, "a dead letter")
    tapped = cluster.cli("tap", "test", "copy", "-n", 1).stdout
    assert shown in (None, json.loads(tapped)["k"][0])
    traced = cluster.cli("trace", "test", "--json", "-n", 9, "--rate", 100).stdout
    run.stop("--now")
    letters = cluster.cli("dead-letters", "test", "--json").stdout
    assert shown in (None, json_lines(letters)[0]["record"]["k"][0])
    on_page = fetch(serve(cluster, "ui") + "api/dead-letters?name=test")[1]
    for text in (tapped, traced + letters, on_page, cluster.cli("events", "test", "--json").stdout):
        assert_masked(text)


def test_a_retry_feeds_in_the_value_and_not_its_mask(cluster):
    cluster.write("gate", "")
    cluster.env |= {"WORD": WORD}
    bolts = {"gate": {"type": "fault", "fail_while": "gate", "match": "${env:WORD}"}}
    bolts["out"] = {"type": "file", "path": "out.jsonl"}
    cluster.write("in.txt", "first\n" + WORD + "\n" + "more\n" * 5)
    topology = pipeline({"type": "file", "path": "in.txt"}, {"max_attempts": 1}, **bolts)
    [letter] = cluster.run(topology, expect=None).dead_letters()
    assert letter["record"] == {"line": "***"}
    (cluster.folder / "gate").unlink()
    cluster.cli("dead-letters", "test", "--retry")
    cluster.run(topology)
    assert {"line": WORD} in cluster.rows("out.jsonl")


def test_a_log_line_that_is_split_keeps_a_secret_whole(cluster):
    run = start(cluster, "def f(row):\n  if row['n'] == 0: print('y' * 16380 + os.environ['WORD'])")
    run.until_acked(1)
    run.stop()
    assert_masked(run.logs())


def test_a_secret_of_several_lines_is_masked_in_the_log(cluster):
    cluster.env |= {"KEY": f"{{\r\n  {WORD}\r\n  {PIN}\r\n}}\n"}
    code = "def f(row): print(os.environ['KEY'], 'is {the key}')"
    run = cluster.run(pipeline(sequence(1), tell=python(cluster, code, env={"KEY": "${env:KEY}"})))
    assert_masked(run.logs())
    assert "is {the key}" in run.logs()
