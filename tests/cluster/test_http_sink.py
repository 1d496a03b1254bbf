"""The `http` sink, against a server on loopback."""

import json
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness import free_port, json_lines, wait_until
from workloads import pipeline, sequence


@dataclass
class Request:
    method: str
    headers: dict
    body: str
    time: float

    @property
    def key(self):
        return self.headers["Idempotency-Key"]

    @property
    def numbers(self):
        rows = json_lines(self.body) if self.body.endswith("\n") else json.loads(self.body)
        return [row["n"] for row in (rows if isinstance(rows, list) else [rows])]


class Endpoint:
    """answer(request) gives a status, or a status, headers and a body."""

    def __init__(self):
        self.port = free_port()
        self.answer = lambda request: 200
        self.requests = []
        self.accepted = []
        self._server = None

    def sink(self, **options):
        return {"type": "http", "url": f"http://127.0.0.1:{self.port}/hook"} | options

    def start(self, tls=None):
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                length = int(self.headers["Content-Length"])
                body = self.rfile.read(length)
                if len(body) < length or self.server is not endpoint._server:
                    self.close_connection = True
                    return
                request = Request(self.command, dict(self.headers), body.decode(), time.monotonic())
                endpoint.requests.append(request)
                answer = endpoint.answer(request)
                status, headers, text = answer if isinstance(answer, tuple) else (answer, {}, "")
                if status < 300:
                    endpoint.accepted += request.numbers
                self.send_response_only(status)
                for name, value in (headers | {"Content-Length": len(text)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

            do_PUT = do_POST

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.01,)).start()

    def stop(self):
        server, self._server = self._server, None
        server.shutdown()
        server.server_close()

    def until_more(self, more=50):
        goal = len(self.accepted) + more
        wait_until(lambda: len(self.accepted) >= goal, "more requests")


@pytest.fixture
def endpoint(cluster):
    cluster.env["no_proxy"] = "*"
    endpoint = Endpoint()
    endpoint.start()
    yield endpoint
    endpoint.stop()


def test_each_tuple_is_one_request_in_order(cluster, endpoint):
    for _ in range(2):
        cluster.run(pipeline(sequence(50), out=endpoint.sink(method="PUT", headers={"X-Token": "abc"})))
    assert [json.loads(request.body)["n"] for request in endpoint.requests] == 2 * list(range(50))
    assert len({request.key for request in endpoint.requests}) == 100
    first = endpoint.requests[0]
    assert (first.method, first.headers["X-Token"], first.headers["Content-Type"]) == ("PUT", "abc", "application/json")


@pytest.mark.parametrize("body", ["json", "jsonl"])
def test_a_refused_tuple_is_picked_out_of_its_batch(cluster, endpoint, body):
    def refuse_two(request):
        return (422, {}, f"no, {request.headers['Authorization']}") if {13, 499} & set(request.numbers) else 201

    endpoint.answer = refuse_two
    out = endpoint.sink(batch=20, format=body, headers={"Authorization": "Bearer hunter2"})
    letters = cluster.run(pipeline(sequence(500), out=out), expect=3).dead_letters()
    assert endpoint.accepted == [n for n in range(500) if n not in (13, 499)]
    assert max(len(request.numbers) for request in endpoint.requests) == 20
    assert sorted(letter["record"]["n"] for letter in letters) == [13, 499]
    assert letters[0]["error"].endswith('answered 422: "no, Bearer ***"')


def test_retry_after_is_honoured(cluster, endpoint):
    endpoint.answer = lambda request: (429, {"Retry-After": "1"}, "") if len(endpoint.requests) == 3 else 200
    cluster.run(pipeline(sequence(5), out=endpoint.sink()))
    refused, again = endpoint.requests[2:4]
    assert again.time - refused.time >= 1
    assert again.key == refused.key
    assert endpoint.accepted == list(range(5))


def test_requests_overlap(cluster, endpoint):
    first_four = threading.Barrier(4, timeout=cluster.patience)

    def hold_until_four_are_here(request):
        if request.numbers[0] < 4:
            first_four.wait()
        return 200

    endpoint.answer = hold_until_four_are_here
    cluster.run(pipeline(sequence(40), out=endpoint.sink(concurrency=4)))
    assert sorted(endpoint.accepted) == list(range(40))


def test_a_request_that_hangs_is_made_again(cluster, endpoint):
    def hang_once(request):
        if request is endpoint.requests[0]:
            wait_until(lambda: len(endpoint.requests) > 1, "a second request")
        return 200

    endpoint.answer = hang_once
    cluster.run(pipeline(sequence(1), out=endpoint.sink(timeout="300ms")))
    assert endpoint.requests[0].key == endpoint.requests[1].key


def test_kills_and_outages_lose_nothing_and_repeat_only_under_the_same_key(cluster, endpoint):
    run = cluster.submit(pipeline(sequence(rate=500), out=endpoint.sink(concurrency=3, batch=2)))
    for task in ("out:0", "source:0"):
        endpoint.until_more()
        run.kill(task)
    endpoint.answer = lambda request: 401
    run.until(lambda status: "answered 401" in json.dumps(status), "status to name the refusal")
    run.kill("out:0")
    endpoint.stop()
    run.until(lambda status: f"no answer from 127.0.0.1:{endpoint.port}" in json.dumps(status), "the outage")
    endpoint.answer = lambda request: 200
    endpoint.start()
    endpoint.until_more()
    run.stop()
    distinct = {(request.key, tuple(request.numbers)) for request in endpoint.requests}
    assert len(distinct) == len(dict(distinct))
    assert sorted(n for _, numbers in distinct for n in numbers) == list(range(run.messages()["acked"]))
    assert set(endpoint.accepted) == set(range(run.messages()["acked"]))
    assert not run.dead_letters()


def test_https_checks_the_certificate(cluster, endpoint):
    command = "openssl req -x509 -newkey ed25519 -nodes -keyout key.pem -out ca.pem -subj /CN=test"
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=cluster.folder, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(cluster.folder / "ca.pem", cluster.folder / "key.pem")
    endpoint.stop()
    endpoint.start(tls)
    out = endpoint.sink(url=f"https://127.0.0.1:{endpoint.port}/")
    run = cluster.submit(pipeline(sequence(3), out=out))
    assert "certificate" in run.until_event("outage")["text"]
    run.kill_supervisor()
    assert not endpoint.requests
    cluster.run(pipeline(sequence(3), out=out | {"ca_file": "ca.pem"}))
    assert endpoint.accepted == [0, 1, 2]


def test_mistakes_are_reported_together(cluster):
    out = {"type": "http", "url": "127.0.0.1/hook", "headers": {"A": "b\r\nC: d"}, "reject_on": [200]}
    mistakes = cluster.cli("validate", pipeline(sequence(1), out=out), expect=2).stderr
    assert [cause for cause in ("http://", "one line", "400 to 599") if cause not in mistakes] == []
