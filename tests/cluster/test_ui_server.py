import json
import signal
import socket
from contextlib import ExitStack
from urllib.parse import urljoin, urlsplit

import psutil

from harness import SANITIZED, wait_until
from web import fetch, numbers_through, open_response, serve


def test_only_the_page_itself_with_the_token_is_obeyed(cluster):
    run = cluster.submit(numbers_through({"type": "identity"}, rate=10))
    url = serve(cluster, "ui")
    origin, token = url.rstrip("/").rsplit("/", 1)
    pause = url + "api/pause?name=test"

    for path in ("/", "/main.js", "/metrics", "/api/status?name=test", f"/{token[:-1]}/", f"/{token[:-1]}x/"):
        assert fetch(origin + path)[0] == 401
    assert fetch(origin + "/api/pause?name=test", "POST")[0] == 401
    for host in ("other.invalid", "localhost.other.invalid:80", ""):
        assert fetch(pause, "POST", Host=host)[0] == 403
    for foreign in ("http://other.invalid", "http://127.0.0.1:1", "null"):
        assert fetch(pause, "POST", Origin=foreign)[0] == 403
    assert fetch(pause)[0] == 404
    assert run.status()["state"] == "running"

    assert fetch(pause, "POST", Origin=origin)[0] == 200
    assert run.status()["state"] == "paused"
    with open_response(url.rstrip("/")) as moved:
        assert (moved.status, moved.headers["Location"]) == (307, f"/{token}/")
    assert fetch(url, Host="localhost:9000")[0] == 200
    assert 'state="paused"} 1' in fetch(origin + "/metrics", Authorization=f"Bearer {token}")[1]
    assert token not in serve(cluster, "ui")


def test_bad_requests_are_answered_with_their_cause(cluster):
    cluster.run(numbers_through({"type": "identity"}, limit=1))
    url = serve(cluster, "ui")
    for method, path, code, cause in [
        ("GET", "api/status?name=tets", 400, '"test"'),
        ("GET", "api/status?name=..%2Ftest", 409, "not a topology's name"),
        ("GET", "api/trace?name=test", 409, "not running"),
        ("GET", "%zz", 400, "malformed"),
        ("GET", "../status.json", 404, "no such page"),
        ("POST", "api/retry?name=test&id=x", 400, "whole number"),
        ("POST", "api/kill?name=test&task=middle:0", 409, "not running"),
        ("POST", "api/pause?name=test", 409, "not running"),
        ("PUT", "", 501, "GET or POST"),
    ]:
        status, text = fetch(url + path, method)
        assert status == code and cause in text, path
    assert "in use" in cluster.cli("ui", "--port", urlsplit(url).port, expect=1).stderr


def test_it_listens_on_loopback_keeps_a_given_token_to_itself_and_ends_on_ctrl_c(cluster):
    token = "a-token-of-my-own"
    ui = cluster.start("ui", env=cluster.env | {"STORMLITE_TOKEN": token})
    url = ui.stdout.readline()
    assert token not in url
    assert [listener.laddr.ip for listener in psutil.Process(ui.pid).net_connections()] == ["127.0.0.1"]
    assert fetch(urljoin(url, f"/{token}/api/topologies")) == (200, "[]")
    ui.send_signal(signal.SIGINT)
    assert ui.wait() == 0


def test_stuck_viewers_hold_up_neither_the_topology_nor_other_viewers(cluster):
    run = cluster.submit(numbers_through({"type": "identity"}, rate=5000))
    ui = cluster.start("ui")
    url = ui.stdout.readline().strip()
    with ExitStack() as viewers:
        for _ in range(20):
            viewers.enter_context(socket.create_connection(("127.0.0.1", urlsplit(url).port))).send(b"GET /")
        unread = viewers.enter_context(open_response(url + "api/trace?name=test"))
        assert unread.status == 200
        assert json.loads(fetch(url + "api/status?name=test")[1])["status"]["state"] == "running"

        ui.send_signal(signal.SIGSTOP)
        assert run.until_more_acked(5000)["messages"]["timed_out"] == 0
        ui.send_signal(signal.SIGCONT)
    usual = 2 if SANITIZED else 1  # TSan has a thread of its own
    wait_until(lambda: psutil.Process(ui.pid).num_threads() <= usual, "the viewers' threads to end")
