"""The stdin, tcp and http spouts, which cannot rewind and so keep a journal."""

import contextlib
import http.client
import itertools
import os
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BINARY, PATIENCE, Run, free_port, wait_until
from workloads import pipeline


def copy(kind, **spout):
    return pipeline({"type": kind} | spout, out={"type": "file", "path": "out.txt", "format": "lines"})


def copied(cluster, count):
    wait_until(lambda: cluster.read("out.txt").count("\n") >= count, f"{count} lines")
    return cluster.read("out.txt").splitlines()


def journal_bytes(cluster):
    total = 0
    for path in cluster.home.rglob("*.journal"):
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def post(port, body, method="POST", **headers):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
        connection.request(method, "/", body, headers)
        return connection.getresponse().status


def connect(port):
    return socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)


def finish(connection):
    """Returns once all that was sent is durable."""
    with connection:
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(1) == b""


@pytest.mark.quick
def test_stdin_to_head_is_a_unix_filter(cluster):
    topology = cluster.topology(pipeline({"type": "stdin"}, out={"type": "stdout", "format": "lines"}))
    for word in ("first", "second"):
        command = ["bash", "-c", f'yes {word} | "$0" run "$1" | head -2', BINARY, topology]
        result = subprocess.run(command, env=cluster.env, capture_output=True, text=True, timeout=PATIENCE, check=True)
        assert result.stdout == f"{word}\n{word}\n"
    assert cluster.run(topology, input="a\nb").stdout == "a\nb\n"


def test_stdin_needs_the_foreground(cluster):
    assert "stormlite run" in cluster.submit(copy("stdin"), expect=1).stderr


def test_two_spouts_cannot_share_stdin(cluster):
    topology = copy("stdin")
    topology["spouts"]["other"] = {"type": "stdin"}
    topology["bolts"]["out"]["inputs"].append("other")
    assert "only one spout" in cluster.run(topology, input="a\n", expect=1).stderr


def test_kills_lose_nothing_that_was_read_from_the_pipe(cluster):
    reader, writer = os.pipe()
    enough = threading.Event()

    def feed():
        with open(writer, "w") as pipe:
            for number in itertools.count():
                pipe.write(f"{number}\n")
                if number % 1000 == 0 and enough.wait(0.002):
                    return number + 1

    def start():
        process = cluster.start("run", copy("stdin"), stdin=reader)
        wait_until(lambda: '"running"' in cluster.cli("status", "test", "--json", expect=None).stdout)
        return process

    run = Run(cluster)
    with ThreadPoolExecutor() as pool:
        fed = pool.submit(feed)
        try:
            start()
            for task in ("source:0", "out:0", "source:0"):
                run.until_more_acked()
                run.kill(task)
            run.kill_supervisor(workers_too=True)
            process = start()
            enough.set()
            assert process.wait(PATIENCE) == 0
        finally:
            enough.set()
            os.close(reader)
    assert cluster.read("out.txt").split() == list(map(str, range(fed.result())))


def test_tcp_keeps_the_lines_of_each_connection_whole_and_in_order(cluster):
    port = free_port()
    run = cluster.submit(copy("tcp", port=port, journal_bytes=65536))
    texts = {name: "\r\n".join(f"{name} {number}" for number in range(30_000)).encode("utf-8-sig") for name in "abc"}
    connections = {name: connect(port) for name in texts}
    for at in range(0, len(texts["a"]), 1001):
        for name, connection in connections.items():
            connection.sendall(texts[name][at : at + 1001])
    for connection in connections.values():
        finish(connection)
    run.kill("source:0")
    lines = copied(cluster, 90_000)
    for name, text in texts.items():
        assert [line for line in lines if line[0] == name] == text.decode("utf-8-sig").splitlines()
    wait_until(lambda: journal_bytes(cluster) < 256 << 10, "the journal to be trimmed")


def test_a_line_over_the_limit_is_one_dead_letter_and_the_connection_goes_on(cluster):
    port = free_port()
    run = cluster.submit(copy("tcp", port=port))
    connection = connect(port)
    connection.sendall(b"before\n" + b"x" * (40 << 20) + b"\nafter\n")
    finish(connection)
    assert copied(cluster, 2) == ["before", "after"]
    [letter] = wait_until(run.dead_letters, "a dead letter")
    assert letter["place"] == "tcp:2"
    assert "16 MiB" in letter["error"]


def test_half_a_line_at_a_stop_is_a_gap(cluster):
    port = free_port()
    run = cluster.submit(copy("tcp", port=port))
    with connect(port) as connection:
        connection.sendall(b"whole\nhalf")
        assert copied(cluster, 1) == ["whole"]
        run.stop()
    [gap] = run.events("gap")
    assert "4 bytes of unfinished lines" in gap["text"]


def test_a_port_in_use_fails_the_submit(cluster):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in cluster.submit(copy("tcp", port=taken.getsockname()[1]), expect=1).stderr


def test_every_post_that_was_answered_survives_kills(cluster):
    port = free_port()
    run = cluster.submit(copy("http", port=port))
    enough = threading.Event()
    answered = []

    def client(name):
        for number in itertools.count():
            with contextlib.suppress(OSError, http.client.HTTPException):
                assert post(port, f"{name} {number}") == 204
                answered.append(f"{name} {number}")
            if enough.wait(0.005):
                return

    def until_more_answered():
        target = len(answered) + 20
        wait_until(lambda: len(answered) >= target, "more answers")

    with ThreadPoolExecutor() as pool:
        clients = [pool.submit(client, name) for name in "abc"]
        try:
            for task in ("source:0", "out:0"):
                until_more_answered()
                run.kill(task)
            until_more_answered()
            run.kill_supervisor(workers_too=True)
        finally:
            enough.set()
    for each in clients:
        each.result()
    cluster.submit(copy("http", port=port))
    assert post(port, "last") == 204
    wait_until(lambda: cluster.read("out.txt").endswith("last\n"), "the last line")
    lines = cluster.read("out.txt").splitlines()
    assert len(set(lines)) == len(lines)
    assert set(answered) <= set(lines)


def test_a_full_journal_answers_429_until_there_is_room(cluster):
    port = free_port()
    run = cluster.submit(copy("http", port=port, journal_bytes=65536))
    cluster.cli("pause", "test")
    run.until(lambda status: status["state"] == "paused")
    wait_until(lambda: post(port, "x" * 40_000) == 429, "a refusal")
    wait_until(lambda: "journal is full" in run.component("source")["obstacle"], "the reason in status")
    assert journal_bytes(cluster) < 2 * 65536
    cluster.cli("unpause", "test")
    wait_until(lambda: post(port, "last") == 204, "room")
    wait_until(lambda: cluster.read("out.txt").endswith("x\nlast\n"), "the last line")


def test_json_bodies(cluster):
    port = free_port()
    source = {"type": "http", "port": port, "format": "jsonl", "outputs": ["n"]}
    run = cluster.submit(pipeline(source, out={"type": "file", "path": "out.txt", "format": "lines"}))
    bodies = ['{"n": 1}', '{\n "n": 2\n}\n', b'\xef\xbb\xbf[{"n": 3}, {"n": 4}]', "", 'oops\n{"n": 9007199254740993}']
    assert [post(port, body) for body in [*bodies, iter([b'{"n"', b": 6}"])]] == [204] * 6
    assert copied(cluster, 6) == ["1", "2", "3", "4", "9007199254740993", "6"]
    [letter] = wait_until(run.dead_letters, "a dead letter")
    assert (letter["place"], letter["record"]) == ("http:5", "oops")


def test_a_fault_in_a_json_body_costs_one_record(cluster):
    port = free_port()
    source = {"type": "http", "port": port, "format": "jsonl", "outputs": ["n"]}
    run = cluster.submit(pipeline(source, out={"type": "file", "path": "out.txt", "format": "lines"}))
    assert post(port, '{\n"n":7,\n"child":\n{"n":666}\n,}') == 204
    assert post(port, b'[{"n":1},{"n":2,"other":99999999999999999999},{"n":"\xff"},{"n":3}]') == 204
    assert copied(cluster, 3) == ["1", "2", "3"]
    run.stop()
    assert [letter["place"] for letter in run.dead_letters()] == ["http:1", "http:4"]


def test_bad_requests_are_refused_and_store_nothing(cluster):
    port = free_port()
    cluster.submit(copy("http", port=port))
    assert post(port, "no", method="PUT") == 405
    assert post(port, "no", Origin="null") == 403
    assert post(port, "no", **{"Content-Encoding": "gzip"}) == 415
    assert post(port, b"x" * (17 << 20)) == 413
    with connect(port) as stranger, connect(port) as stalled, connect(port) as polite:
        stranger.sendall(b"hello\r\n\r\n")
        assert stranger.recv(12) == b"HTTP/1.1 400"
        stalled.sendall(b"POST / HTTP/1.1\r\nContent-Length: 9\r\n\r\nno\n")
        polite.sendall(b"POST / HTTP/1.1\r\nContent-Length: 3\r\nExpect: 100-continue\r\n\r\n")
        assert polite.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        polite.sendall(b"yes")
        assert polite.recv(12) == b"HTTP/1.1 204"
    assert copied(cluster, 1) == ["yes"]


def test_a_token_is_needed_off_loopback_and_is_never_stored(cluster):
    assert "needs a token" in cluster.cli("validate", copy("http", port=1, host="0.0.0.0"), expect=2).stderr
    port = free_port()
    cluster.env["TOKEN"] = "open-sesame"
    run = cluster.submit(copy("http", port=port, token="${env:TOKEN}"))
    assert post(port, "no") == 401
    for wrong in ("Bearer open", "Bearer open-sesameopen-sesame", "open-sesame", "Bearer"):
        assert post(port, "no", Authorization=wrong) == 401
    assert post(port, "yes", Authorization="Bearer open-sesame") == 204
    assert copied(cluster, 1) == ["yes"]
    run.stop()
    assert not any(b"open-sesame" in path.read_bytes() for path in cluster.home.rglob("*") if path.is_file())
