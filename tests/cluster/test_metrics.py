import signal
import subprocess

import pytest

from harness import ROOT, send_signal, wait_until
from web import fetch, numbers_through, serve

TOKEN = "0123456789abcdef"


def checked_samples(text):
    check = [ROOT / "build/prometheus/usr/bin/promtool", "check", "metrics"]
    result = subprocess.run(check, input=text, text=True, capture_output=True, check=False)
    assert result.returncode == 0, result.stderr
    pairs = [line.removeprefix("stormlite_").rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#")]
    assert len(dict(pairs)) == len(pairs)
    return {series: float(value) for series, value in pairs}


def test_promtool_accepts_the_metrics_of_running_and_ended_topologies(cluster):
    cluster.run(numbers_through({"type": "fault", "reject_rate": 1, "match": "7"}, limit=100), expect=3)
    live = cluster.submit(numbers_through({"type": "identity"}, rate=200), "--name", "live")
    live.until_acked(1)
    live.kill("middle:0")
    live.until(lambda status: status["last_recovery"])

    samples = checked_samples(cluster.cli("metrics").stdout)
    assert samples['up{topology="live"}'] == 1
    assert samples['worker_restarts_total{topology="live",tasks="middle:0"}'] == 1
    assert samples['recovery_duration_seconds{topology="live"}'] > 0
    assert samples['component_blocked{topology="live",component="sink"}'] == 0
    assert samples['up{topology="test"}'] == 0
    assert samples['state{topology="test",state="finished"}'] == 1
    assert samples['messages_acked_total{topology="test"}'] == 99
    assert samples['dead_letters{topology="test"}'] == 1
    assert 'checkpoint_age_seconds{topology="test"}' not in samples
    assert "live" not in cluster.cli("metrics", "test").stdout


def test_a_scrape_follows_topologies_that_start_and_freeze(cluster):
    url = serve(cluster, "metrics", "--port", 0)
    assert fetch(url) == (200, "")
    cluster.write("in.txt", "line\n" * 1000)
    lines = {"type": "file", "path": "in.txt", "rate": 10}
    run = cluster.submit({"spouts": {"lines": lines}, "bolts": {"sink": {"type": "discard", "inputs": ["lines"]}}})
    supervisor = run.until_acked(1)["supervisor_pid"]

    samples = checked_samples(fetch(url)[1])
    assert samples['messages_acked_total{topology="test"}'] >= 1
    assert samples['component_reading{topology="test",component="lines",name="total"}'] == 5000
    wait_until(lambda: 'latency_p99_seconds{topology="test",component="lines"}' in fetch(url)[1], "a latency")
    send_signal(supervisor, signal.SIGSTOP)
    assert checked_samples(fetch(url)[1])['up{topology="test"}'] == 0
    assert fetch(url, Host="other.invalid")[0] == 403
    assert fetch(url.removesuffix("metrics"))[0] == 404


def test_with_a_token_a_scrape_needs_it(cluster):
    url = serve(cluster, "metrics", "--port", 0, env=cluster.env | {"STORMLITE_TOKEN": TOKEN})
    assert fetch(url)[0] == 401
    assert fetch(url, Authorization=f"Bearer {TOKEN}0")[0] == 401
    assert fetch(url, Authorization=f"Bearer {TOKEN}")[0] == 200


@pytest.mark.parametrize(
    ("arguments", "token", "complaint"),
    [
        (["nothing"], "", "no topology named"),
        (["--port", 65536], "", "at most 65535"),
        (["--host", "127.0.0.1"], "", "needs --port"),
        (["--port", 0, "--host", "here"], "", "not an IP address"),
        (["--port", 0, "--host", "0.0.0.0"], "", "needs a token"),
        (["--port", 0], "short", "16 or more"),
    ],
)
def test_wrong_usage_is_explained(cluster, arguments, token, complaint):
    assert (
        complaint in cluster.cli("metrics", *arguments, expect=2, env=cluster.env | {"STORMLITE_TOKEN": token}).stderr
    )
