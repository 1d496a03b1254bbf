"""The `file` and `stdout` sinks."""

import csv
import io
import json
import resource
import signal

import pytest

from harness import Run, json_lines, wait_until
from records import from_rows
from workloads import pipeline, sequence

AWKWARD = [
    "plain",
    "",
    "a,b",
    'say "hi"',
    "two\nlines",
    "cr\rlf\r\n",
    "semi;colon",
    " é☃ ",
    "00123",
    "-5",
    "+1.5e3",
    "-",
]


def rows_to_file(cluster, rows, **sink):
    return from_rows(cluster, rows, out={"type": "file", "path": "out"} | sink)


def numbers_to_file(limit=None, rate=None, **sink):
    source = sequence(limit, rate=rate)
    return pipeline(source, {"checkpoint_interval": "50ms"}, out={"type": "file", "path": "out"} | sink)


def csv_rows(cluster):
    return list(csv.reader(io.StringIO(cluster.read("out"), newline="")))


def assert_counts_up(rows):
    assert rows
    assert [row["n"] for row in rows] == list(range(len(rows)))


@pytest.mark.quick
def test_jsonl_keeps_every_value(cluster):
    rows = [{"v": value} for value in [*AWKWARD, None, True, 2**63 - 1, 0.1, 2.0, [1, "a"], {"k": {}}, "=1+1"]]
    cluster.run(rows_to_file(cluster, rows))
    assert repr(cluster.rows("out")) == repr(rows)


def test_csv_reads_back_unchanged(cluster):
    rows = [{"a, b": text, "n": -(2**63), "more": {"k": [1, None]}, "none": None} for text in AWKWARD]
    run = cluster.run(rows_to_file(cluster, rows, format="csv"))
    assert csv_rows(cluster) == [list(rows[0])] + [[text, str(-(2**63)), '{"k":[1,null]}', ""] for text in AWKWARD]
    assert not run.events("notice")


def test_csv_escapes_formulas_and_says_so(cluster):
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "'=1", "-inf"]
    rows = [{"text": text} for text in [*formulas, "'tis"]]
    run = cluster.run(rows_to_file(cluster, rows, format="csv"))
    assert csv_rows(cluster)[1:] == [["'" + text] for text in formulas] + [["'tis"]]
    [notice] = run.events("notice")
    assert "=1+1" in notice["text"]

    cluster.run(rows_to_file(cluster, rows, format="csv", formulas="keep", if_exists="replace"))
    assert csv_rows(cluster)[1:] == [[row["text"]] for row in rows]


def test_csv_unites_the_fields_of_its_inputs(cluster):
    topology = rows_to_file(cluster, [{"tag": "x", "n": 7}], format="csv", inputs=["source", "numbers"])
    topology["spouts"]["numbers"] = sequence(1)
    cluster.run(topology)
    header, *rows = csv_rows(cluster)
    assert header[:2] == ["tag", "n"]
    assert sorted(row[:2] for row in rows) == [["", "0"], ["x", "7"]]


def test_lines_copies_any_bytes(cluster):
    content = b"plain\n\n\xff\xfe not UTF-8 \x00\n" + b"x" * 1_000_000 + b"\n"
    cluster.write("in", content)
    cluster.run(pipeline({"type": "file", "path": "in"}, out={"type": "file", "path": "new/out", "format": "lines"}))
    assert (cluster.folder / "new/out").read_bytes() == content


@pytest.mark.parametrize("old", ["a,b\n0,0\n", "a,b\n0,0", "\ufeffa,b\r\n0,0\r\n"])
def test_appending_to_csv_adds_no_second_header(cluster, old):
    cluster.write("out", old)
    cluster.run(rows_to_file(cluster, [{"a": 1, "b": 2}], format="csv", if_exists="append"))
    assert cluster.read("out") == old.removesuffix("\n") + "\n1,2\n"


@pytest.mark.parametrize(("if_exists", "cause"), [("refuse", "if_exists"), ("append", "first line is not a,b")])
def test_an_existing_file_is_left_alone(cluster, if_exists, cause):
    cluster.write("out", "a,bee\n")
    result = cluster.cli(
        "run", rows_to_file(cluster, [{"a": 1, "b": 2}], format="csv", if_exists=if_exists), expect=None
    )
    assert result.returncode in (1, 2)
    assert cause in result.stderr
    assert cluster.read("out") == "a,bee\n"


def test_kills_neither_lose_nor_repeat_a_row(cluster):
    cluster.write("out", '{"n":0}\n' * 3)
    topology = numbers_to_file(rate=20_000, if_exists="append")
    run = cluster.submit(topology)
    for task in ("out:0", "source:0", "out:0"):
        run.until_more_acked(500)
        run.kill(task)
    run.until_checkpoint()
    run.kill_supervisor(workers_too=True)
    cluster.submit(topology).until_more_acked(500)
    run.stop()
    assert cluster.read("out").startswith('{"n":0}\n' * 3)
    assert_counts_up(cluster.rows("out")[3:])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-5], "were written to it"),
        (lambda text: text.replace("n", "m"), "not the file"),
        (lambda text: text + "a note of mine\n", "has grown"),
    ],
)
def test_resuming_refuses_a_file_that_was_changed(cluster, change, cause):
    topology = numbers_to_file(rate=2000)
    run = cluster.submit(topology)
    run.until_acked(10)
    run.stop()
    original = cluster.read("out")
    cluster.write("out", change(original))
    assert cause in cluster.cli("run", topology, expect=2).stderr
    assert cluster.read("out") == change(original)

    cluster.write("out", original)
    cluster.submit(topology).until_more_acked(10)
    run.stop()
    assert_counts_up(cluster.rows("out"))


def test_deleting_the_file_fails_the_run(cluster):
    run = cluster.submit(numbers_to_file(rate=2000))
    run.until_acked(10)
    (cluster.folder / "out").unlink()
    assert "was deleted" in json.dumps(run.wait(expect=1))


def test_no_room_fails_the_run_and_it_resumes(cluster):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (8_000_000, 8_000_000))

    cluster.write("out", "\n" * 7_900_000)
    topology = numbers_to_file(20_000, if_exists="append")
    assert "out: File too large" in cluster.run(topology, expect=1, preexec_fn=limit_file_size).stderr
    cluster.run(topology)
    assert [row["n"] for row in json_lines(cluster.read("out").lstrip())] == list(range(20_000))


def test_stdout_prints_everything_under_one_header(cluster):
    lines = cluster.run(pipeline(sequence(200_000), out={"type": "stdout", "format": "csv"})).stdout.splitlines()
    assert [line.split(",")[0] for line in lines] == ["n", *map(str, range(200_000))]


def test_stdout_does_not_wait_for_the_checkpoint_interval(cluster):
    process = cluster.start("run", pipeline(sequence(rate=20), {"checkpoint_interval": "1h"}, out={"type": "stdout"}))
    assert_counts_up([json.loads(process.stdout.readline()) for _ in range(3)])


def test_it_ends_when_its_reader_does(cluster):
    process = cluster.start("run", pipeline(sequence(), out={"type": "stdout"}))
    assert json.loads(process.stdout.readline())["n"] == 0
    process.stdout.close()
    assert process.wait(cluster.patience) == 0
    cluster.wait_for_no_processes()


def test_ctrl_c_is_a_stop_though_it_ends_the_reader_too(cluster):
    def topology(delay):
        slow = {"type": "fault", "delay": delay}  # so that it is still draining when the reader goes
        screen = {"type": "stdout", "inputs": ["slow"]}
        return pipeline(sequence(100_000), slow=slow, out={"type": "file", "path": "out"}, screen=screen)

    process = cluster.start("run", topology("1ms"))
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    process.stdout.close()
    assert process.wait(cluster.patience) == 4
    assert "resum" in cluster.run(topology(None)).stderr
    assert [row["n"] for row in cluster.rows("out")] == list(range(100_000))


def test_a_stalled_reader_is_named_and_bounds_the_spool(cluster):
    cluster.write("in", ("x" * 1000 + "\n") * 30_000 + ("y" * 8_000_000 + "\n") * 45)
    process = cluster.start("run", pipeline({"type": "file", "path": "in"}, out={"type": "stdout", "format": "lines"}))
    process.stdout.read(25_000_000)
    Run(cluster).until(lambda status: status["bottleneck_components"] == ["out"] and status["uptime"] > 3)
    assert sum(path.stat().st_size for path in cluster.home.rglob("*.segment")) < 320 << 20


def test_stdout_repeats_nothing_after_a_stop_and_loses_nothing_to_a_kill(cluster):
    topology = pipeline(sequence(rate=5000), out={"type": "stdout"})

    def printed():
        return cluster.rows("home/test/stdout")

    for _ in range(2):
        run = cluster.submit(topology)
        run.until_more_acked(200)
        run.stop()
    assert_counts_up(printed())

    cluster.submit(topology).until_more_acked(200)
    run.kill("out:0")
    goal = len(printed()) + 200
    wait_until(lambda: len(printed()) > goal, "more output")
    run.stop()
    assert_counts_up(list({row["n"]: row for row in printed()}.values()))
