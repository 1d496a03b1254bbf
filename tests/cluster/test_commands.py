"""The command line: usage, exit codes, and what reaches a terminal."""

import contextlib
import json
import os
import pty
import re
import signal
import socket
import stat
import termios
import threading

import pytest

from harness import is_alive, json_lines, send_signal, wait_until
from workloads import pipeline, sequence

DISCARD = {"type": "discard"}
ENDLESS = pipeline(sequence(rate=200), sink=DISCARD)
SHORT = pipeline(sequence(100), sink=DISCARD)
SLOW = pipeline(sequence(1_000_000, rate=200), sink=DISCARD)


class OnTerminal:
    """A command whose three streams are a terminal."""

    def __init__(self, cluster, *arguments, columns=100):
        self.keyboard, device = pty.openpty()
        termios.tcsetwinsize(device, (40, columns))
        self.shown = b""
        self.process = cluster.start(
            *arguments,
            stdin=device,
            stdout=device,
            stderr=device,
            env=cluster.env | {"TERM": "xterm", "NO_COLOR": ""},
            preexec_fn=lambda: os.login_tty(device),
            start_new_session=False,
        )
        os.close(device)
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()

    def _read(self):
        with contextlib.suppress(OSError):
            while chunk := os.read(self.keyboard, 65536):
                self.shown += chunk

    def until_shown(self, text):
        wait_until(lambda: text.encode() in self.shown, f"the terminal to show {text!r}")

    def press(self, key):
        """Returns the exit code that follows."""
        os.write(self.keyboard, key)
        code = self.process.wait(60)
        self.reader.join(60)
        os.close(self.keyboard)
        return code


def test_help_opens_with_an_example(cluster):
    overview = cluster.cli("--help").stdout
    assert overview.startswith("Example\n  stormlite submit ")
    for verb in ("submit", "run", "status", "wait", "events", "logs", "stop", "pause", "kill-worker", "dead-letters"):
        assert f"\n  {verb} " in overview
        assert cluster.cli(verb, "--help").stdout.startswith(f"Example\n  stormlite {verb} ")
    assert cluster.cli("--version").stdout.startswith("stormlite 0.")
    assert not cluster.home.exists()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ([], "Example"),
        (["stauts"], 'did you mean "status"'),
        (["status", "--wacth"], 'did you mean "--watch"'),
        (["stop"], "NAME is missing"),
        (["stop", "a", "b"], '"b" is one word too many'),
        (["stop", "nobody"], 'no topology named "nobody"'),
        (["status", "../elsewhere"], "not a topology's name"),
        (["run", "absent.json"], "absent.json"),
        (["run", SHORT, "--limit", "-1"], "--limit is a whole number above 0"),
        (["run", SHORT, "--limit"], "--limit"),
        (["run", SHORT, "--set", "input"], "NAME=VALUE"),
        (["submit", SHORT, "--reset", "nobody"], "--reset nobody"),
    ],
)
def test_wrong_usage_exits_with_2_and_says_why(cluster, words, complaint):
    result = cluster.cli(*words, expect=2)
    assert complaint in result.stderr
    assert result.stdout == ""


@pytest.mark.quick
def test_run_prints_results_to_stdout_and_a_summary_to_stderr(cluster):
    run = cluster.run(pipeline(sequence(3), out={"type": "stdout"}))
    assert [row["n"] for row in json_lines(run.stdout)] == [0, 1, 2]
    assert run.stderr.startswith("test finished in ")
    assert run.stderr.endswith(": 3 messages acked\n")
    assert run.status()["state"] == "finished"


def test_submit_says_where_standard_output_goes(cluster):
    run = cluster.submit(pipeline(sequence(3), out={"type": "stdout"}))
    run.wait()
    assert len(cluster.rows(run.stderr.split("goes to ")[1].strip())) == 3


def test_submit_returns_with_the_reason_that_it_cannot_run(cluster):
    run = cluster.submit(pipeline(sequence(3), out={"type": "file", "path": "/proc/version/out.jsonl"}), expect=None)
    assert "/proc/version" in run.stderr
    assert "is running" not in run.stderr
    cluster.wait_for_no_processes()


def test_a_name_runs_once_and_other_names_run_beside_it(cluster):
    first = cluster.submit(ENDLESS)
    supervisor = first.status()["supervisor_pid"]
    for verb in ("submit", "run"):
        assert f"already running (supervisor {supervisor})" in cluster.cli(verb, ENDLESS, "--fresh", expect=2).stderr
    cluster.submit(ENDLESS, "--name", "other")
    listed = json_lines(cluster.cli("list", "--json").stdout)
    assert [(each["name"], each["state"]) for each in listed] == [("other", "running"), ("test", "running")]
    assert [line.split()[:2] for line in cluster.cli("status").stdout.splitlines()[1:]] == [
        ["other", "running"],
        ["test", "running"],
    ]
    first.until_more_acked()


def test_of_simultaneous_submits_exactly_one_runs(cluster):
    file = cluster.topology(ENDLESS)
    submits = [cluster.start("submit", file) for _ in range(4)]
    assert sorted(submit.wait(60) for submit in submits) == [0, 2, 2, 2]


def test_a_run_is_private_and_its_folder_may_have_a_long_path(cluster):
    cluster.home = cluster.folder / ("deep" * 40)
    cluster.env["STORMLITE_HOME"] = str(cluster.home)
    cluster.submit(ENDLESS, umask=0).until_acked(1)
    for name in ("", "control.sock", "checkpoint.db", "checkpoint.db-wal", "events.jsonl", "status.json"):
        assert stat.S_IMODE((cluster.home / "test" / name).stat().st_mode) & 0o077 == 0, name


def test_a_folder_of_other_files_is_not_taken_over(cluster):
    precious = cluster.write("home/test/data/notes.txt", "mine")
    assert "not stormlite's" in cluster.run(SHORT, expect=2).stderr
    assert precious.read_text() == "mine"


def test_status_shows_components_and_workers(cluster):
    run = cluster.submit(ENDLESS)
    run.until_acked(1)
    shown = cluster.cli("status", "test").stdout
    rows = [line.split() for line in shown.splitlines()]
    assert rows[0][:2] == ["test", "running"]
    assert ["source", "sequence"] in [row[:2] for row in rows]
    assert ["sink:0", str(run.pid_of("sink:0")), "0"] in rows
    assert "\x1b" not in shown


def test_pause_and_stop_answer_to_storms_words_too(cluster):
    run = cluster.submit(ENDLESS)
    cluster.cli("deactivate", "test")
    assert run.status()["state"] == "paused"
    cluster.cli("activate", "test")
    status = run.until_more_acked()
    cluster.cli("kill", "test")
    assert not any(is_alive(worker["pid"]) for worker in status["workers"])
    assert run.wait(expect=0)["state"] == "stopped"
    assert "was not running" in cluster.cli("stop", "test").stderr
    assert "not running" in cluster.cli("pause", "test", expect=1).stderr


def test_wait_tells_a_timeout_a_stop_and_an_interruption_apart(cluster):
    run = cluster.submit(SLOW)
    cluster.cli("wait", "test", "--timeout", "10ms", expect=124)
    cluster.cli("wait", "test", "--timeout", "0", expect=124)
    cluster.cli("wait", "test", "--timeout", "soon", expect=2)
    cluster.cli("stop", "test", "--now")
    run.wait(expect=4)
    cluster.submit(SLOW).kill_supervisor()
    status = run.wait(expect=1)
    assert status["state"] == "interrupted"
    assert {worker["pid"] for worker in status["workers"]} <= {None}


def test_status_of_a_frozen_supervisor_says_so(cluster):
    supervisor = cluster.submit(ENDLESS).status()["supervisor_pid"]
    send_signal(supervisor, signal.SIGSTOP)
    assert "does not answer" in cluster.cli("status", "test").stdout


def test_followed_events_show_a_kill_and_end_with_the_topology(cluster):
    run = cluster.submit(ENDLESS)
    follower = cluster.start("events", "test", "--follow", "--json")
    watcher = cluster.start("status", "test", "--watch", "--json")
    assert "sink:7" in cluster.cli("kill-worker", "test", "sink:7", expect=2).stderr
    run.kill("sink:0")
    run.stop()
    followed = json_lines(follower.communicate(timeout=60)[0])
    assert followed == run.events()
    assert {"started", "death", "restart", "stopped"} <= {event["kind"] for event in followed}
    assert json_lines(watcher.communicate(timeout=60)[0])[-1]["state"] == "stopped"


def test_the_watched_view_shows_events_and_gives_the_terminal_back(cluster):
    run = cluster.submit(ENDLESS)
    view = OnTerminal(cluster, "status", "test", "--watch")
    view.until_shown("acker:0")
    run.kill("sink:0")
    view.until_shown("death")
    assert view.press(b"q") == 0
    assert view.shown.count(b"\x1b[?1049h") == view.shown.count(b"\x1b[?1049l") == 1


def test_run_shows_progress_on_a_terminal_and_stops_on_ctrl_c(cluster):
    cluster.write("in.txt", "a line\n" * 100_000)
    view = OnTerminal(cluster, "run", pipeline({"type": "file", "path": "in.txt", "rate": 1000}, sink=DISCARD))
    view.until_shown(" left")
    assert view.press(b"\x03") == 4
    assert b"Start it again to resume" in view.shown


def test_no_record_reaches_the_terminal_as_an_escape_sequence(cluster):
    record = "\x1b]0;title\x07 \x9b31m \u202e \r"
    cluster.write("in.jsonl", b'{"a": 1}\n' + record.encode() + b"\xff.\n")
    source = {"type": "file", "path": "in.jsonl", "format": "jsonl", "outputs": ["a"]}
    run = cluster.run(pipeline(source, sink=DISCARD), expect=3)
    shown = run.stderr + cluster.cli("status", record, expect=2).stderr
    for verb in ("dead-letters", "events", "status"):
        shown += cluster.cli(verb, "test").stdout + cluster.cli(verb, "test", "--json").stdout
    assert "\\u001b]0;title" in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e")
    assert json.loads(cluster.cli("dead-letters", "test", "--json").stdout)["record"] == record + "\udcff."


def test_output_that_cannot_be_written_is_an_error(cluster):
    with open("/dev/full", "w") as full:
        assert "No space left" in cluster.cli("--help", stdout=full, expect=1).stderr


def test_a_narrow_terminal_still_shows_the_ledger_and_the_load(cluster):
    cluster.submit(pipeline(sequence(rate=50), a_bolt_with_a_long_name={"type": "identity"}, sink=DISCARD))
    for words, wanted in [(["trace", "test", "--count", 1], "00000000: complete"), (["status", "test"], "QUEUED")]:
        view = OnTerminal(cluster, *words, columns=80)
        assert view.press(b"") == 0
        lines = re.sub("\x1b.*?m", "", view.shown.decode()).splitlines()
        assert any(wanted in line for line in lines) and max(map(len, lines)) < 80


def test_the_summary_tells_of_this_run_s_notices(cluster):
    cluster.write("in.csv", "Sales by region\n\nregion,total\nnorth,1\n")
    topology = pipeline({"type": "file", "path": "in.csv", "format": "csv", "outputs": ["region"]}, sink=DISCARD)
    assert "passed over what is above the header" in cluster.run(topology).stderr
    cluster.write("in.csv", "region,total\nnorth,1\n")
    assert "passed over" not in cluster.run(topology).stderr


def test_the_summary_gives_the_cause_of_the_first_dead_letter(cluster):
    run = cluster.run(pipeline(sequence(3), picky={"type": "fault", "reject_rate": 1}), expect=3)
    assert f"The first dead letter is from picky:0: {run.dead_letters()[0]['error']}\n" in run.stderr


def test_run_says_what_holds_it_up_also_when_nobody_watches(cluster):
    cluster.env["no_proxy"] = "*"
    with socket.socket() as never_listens:
        never_listens.bind(("127.0.0.1", 0))
        hook = {"type": "http", "url": f"http://127.0.0.1:{never_listens.getsockname()[1]}/"}
        assert cluster.start("run", pipeline(sequence(), hook=hook)).stderr.readline().startswith("hook is held up: ")
