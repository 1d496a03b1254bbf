"""Names, ports, sockets and processes: topologies keep to themselves and leave nothing behind."""

import contextlib
import random
import signal
import socket
import stat

import psutil
import pytest

from harness import is_alive, send_signal, wait_until
from workloads import numbers_to_file, numbers_written, pipeline, sequence

ENDLESS = numbers_to_file(sequence(rate=1_000), relay={"type": "identity"})


def listening_addresses(run):
    status = run.status()
    pids = [status["supervisor_pid"], *(worker["pid"] for worker in status["workers"])]
    connections = [connection for pid in pids for connection in psutil.Process(pid).net_connections("tcp")]
    return {tuple(connection.laddr) for connection in connections if connection.status == psutil.CONN_LISTEN}


def test_topologies_run_side_by_side(cluster):
    runs = []
    for name in ("one", "two", "three"):
        out = {"type": "file", "path": f"{name}.jsonl"}
        runs.append(cluster.submit({"name": name} | pipeline(sequence(rate=1_000), out=out)))
    runs[0].kill("out:0")
    for run in runs:
        run.until_more_acked(50)
        acked = run.stop()["messages"]["acked"]
        assert [row["n"] for row in cluster.rows(f"{run.name}.jsonl")] == list(range(acked))
    assert [len(run.events("death")) for run in runs] == [1, 0, 0]


def test_of_several_submits_of_one_name_exactly_one_runs(cluster):
    path = cluster.topology(ENDLESS)
    submits = [cluster.start("submit", path) for _ in range(4)]
    refusals = [submit.stderr.read() for submit in submits if submit.wait(cluster.patience) != 0]
    assert len(refusals) == 3
    assert all("running" in refusal for refusal in refusals)


@pytest.mark.parametrize("ending", ["finish", "stop", "fail"])
def test_no_process_is_left_after_the_end(cluster, ending):
    if ending == "finish":
        cluster.submit(numbers_to_file(sequence(100))).wait()
    elif ending == "stop":
        cluster.submit(ENDLESS).stop()
    else:
        cluster.submit(pipeline(sequence(9), {"give_up_after": "200ms"}, b={"type": "fault", "fail_rate": 1})).wait(1)
    cluster.wait_for_no_processes()


def test_not_even_a_stopped_or_wedged_worker_outlives_the_supervisor(cluster):
    run = cluster.submit(pipeline(sequence(), relay={"type": "identity"}, wedged={"type": "fault", "delay": "1h"}))
    status = run.until(lambda status: status["messages"]["pending"] > 0)
    send_signal(run.pid_of("relay:0"), signal.SIGSTOP)
    send_signal(status["supervisor_pid"])
    wait_until(lambda: not any(is_alive(worker["pid"]) for worker in status["workers"]), "the workers to go")
    assert run.status()["state"] == "interrupted"


def test_restarts_leak_no_descriptors_and_leave_no_zombies(cluster):
    run = cluster.submit(ENDLESS)
    supervisor = psutil.Process(run.until_acked(1)["supervisor_pid"])

    def descriptors():
        return sum(process.num_fds() for process in [supervisor, *supervisor.children()])

    run.until_checkpoint()
    before = descriptors()
    for task in ["out:0", "relay:0", "acker:0"] * 2 + ["relay:0"] * 3:
        run.kill(task)
        run.until_more_acked()
    wait_until(lambda: descriptors() <= before, "the descriptors to be closed", timeout=10)
    assert len(supervisor.children()) == 4


def test_only_the_owner_can_reach_the_run_and_ports_are_on_loopback(cluster):
    run = cluster.submit(ENDLESS)
    modes = [path.stat().st_mode for path in (cluster.home / run.name).iterdir()]
    assert stat.S_IMODE((cluster.home / run.name).stat().st_mode) == 0o700
    assert [stat.S_IMODE(mode) & 0o077 for mode in modes if stat.S_ISSOCK(mode)] == [0]
    assert {host for host, _ in listening_addresses(run)} == {"127.0.0.1"}


STRANGERS = {
    "http": b"GET / HTTP/1.1\r\nHost: localhost\r\nUser-Agent: a browser that has lost its way\r\n\r\n",
    "noise": random.Random(1).randbytes(100_000),
    "oversized frame": b"\xff" * 4_096,
    "empty frames": bytes(4_096),
}


@pytest.mark.parametrize("kind", STRANGERS)
def test_a_stranger_on_a_workers_port_is_turned_away_and_the_topology_carries_on(cluster, kind):
    run = cluster.submit(ENDLESS)
    addresses = listening_addresses(run)
    assert addresses
    for address in addresses:
        with socket.create_connection(address, cluster.patience) as stranger, contextlib.suppress(ConnectionError):
            stranger.sendall(STRANGERS[kind])
            assert b"secret" in stranger.makefile("rb").read()
    run.until_event("stranger")
    run.until_more_acked(100)
    messages = run.stop()["messages"]
    assert numbers_written(cluster) == list(range(messages["acked"]))
    assert messages["replayed"] == 0 and not run.events("death")


def test_silent_strangers_do_not_keep_a_restarted_worker_out(cluster):
    run = cluster.submit(ENDLESS)
    with contextlib.ExitStack() as strangers:
        for address in list(listening_addresses(run)) * 20:
            strangers.enter_context(socket.create_connection(address)).sendall(b"\x01")
        for task in ["relay:0", "acker:0"]:
            run.kill(task)
            run.until_more_acked(100)
    assert len(run.events("death")) == 2


@pytest.mark.parametrize("request_text", [b"not json\n", b'{"command": 7}\n', b"[" * 2_000_000], ids=range(3))
def test_nonsense_on_the_control_socket_harms_nothing(cluster, request_text, monkeypatch):
    run = cluster.submit(ENDLESS)
    (path,) = (path for path in (cluster.home / run.name).iterdir() if path.is_socket())
    # The whole path may be too long for a socket address.
    monkeypatch.chdir(path.parent)
    with socket.socket(socket.AF_UNIX) as client, contextlib.suppress(ConnectionError):
        client.settimeout(cluster.patience)
        client.connect(path.name)
        client.sendall(request_text)
        answer = client.recv(4_096)
        assert answer == b"" or b'"error"' in answer
    assert run.until_more_acked(10)["state"] == "running"
