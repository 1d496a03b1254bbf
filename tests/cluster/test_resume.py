"""What a start keeps of the run before it, and what it refuses."""

import copy
import re

import pytest

from harness import send_signal
from workloads import counts_in, pipeline, sequence

LINES = 3000
TEXT = "".join(f"w{number % 7} w{number % 11}\n" for number in range(LINES))
COUNTS = {f"w{word}": TEXT.split().count(f"w{word}") for word in range(11)}
OUT = {"type": "file", "path": "out.jsonl"}
NUMBERS = pipeline(sequence(10), out=OUT)


def counting(rate=None):
    """With a rate it is slow enough to be stopped half-way."""
    return pipeline(
        {"type": "file", "path": "in.txt"} | ({"rate": rate} if rate else {}),
        words={"type": "split"},
        counts={"type": "count", "by": ["word"], "parallelism": 2},
        out=copy.copy(OUT),
    )


def half_way(cluster):
    cluster.write("in.txt", TEXT)
    run = cluster.submit(counting(rate=40))
    run.until_acked(2)
    return run


def snapshot_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def numbers_in(cluster):
    return [row["n"] for row in cluster.rows("out.jsonl")]


@pytest.mark.quick
def test_a_stopped_run_resumes_through_harmless_edits(cluster):
    half_way(cluster).stop()
    edited = counting()
    edited["settings"] = {"message_timeout": "50s", "workers": 2}
    edited["bolts"]["extra"] = {"type": "identity", "inputs": ["words"]}
    edited["bolts"]["counts"] |= {"inputs": ["extra"], "parallelism": 3}
    run = cluster.run(edited)
    assert "resumes from checkpoint" in run.stderr
    assert run.messages()["acked"] == LINES
    assert counts_in(cluster.folder / "out.jsonl") == COUNTS


def test_a_start_straight_after_kill_9_of_the_supervisor_resumes(cluster):
    send_signal(half_way(cluster).until_checkpoint()["supervisor_pid"])
    assert "resumes from checkpoint" in cluster.run(counting()).stderr
    assert counts_in(cluster.folder / "out.jsonl") == COUNTS


def test_edits_that_would_make_the_result_wrong_are_refused_by_name(cluster):
    half_way(cluster).stop()
    cluster.write("other.txt", TEXT)
    more = {"type": "file", "path": "other.txt"}
    edits = {
        'source: its "path" has changed': lambda spouts, bolts: spouts["source"].update(more),
        "source: its type has changed": lambda spouts, bolts: spouts.update(source=sequence(5)),
        "counts: its keys have changed": lambda spouts, bolts: (
            bolts["counts"].update(by=["line"], inputs=["source"]),
        ),
        "counts: its state came from [source]": lambda spouts, bolts: (
            spouts.update(more=more),
            bolts["words"]["inputs"].append("more"),
        ),
        "counts: it has been removed": lambda spouts, bolts: (
            bolts.pop("counts"),
            bolts["out"].update(inputs=["words"]),
        ),
        "copy: it is new, and would miss what source": lambda spouts, bolts: bolts.update(
            copy={"type": "file", "path": "copy.jsonl", "inputs": ["words"]}
        ),
    }
    before = snapshot_of(cluster.home)
    for objection, edit in edits.items():
        edited = counting()
        edit(edited["spouts"], edited["bolts"])
        refusal = cluster.submit(edited, expect=2).stderr
        assert objection in refusal
        assert f"--reset {objection.split(':')[0]}" in refusal
    assert "ackers" in cluster.run(counting() | {"settings": {"ackers": 0}}, expect=2).stderr
    assert snapshot_of(cluster.home) == before
    cluster.run(counting())
    assert counts_in(cluster.folder / "out.jsonl") == COUNTS


def test_a_new_branch_with_its_own_spout_misses_nothing(cluster):
    half_way(cluster).stop()
    edited = counting()
    edited["spouts"]["numbers"] = sequence(5)
    edited["bolts"]["copy"] = {"type": "file", "path": "copy.jsonl", "inputs": ["numbers"]}
    cluster.run(edited)
    assert len(cluster.rows("copy.jsonl")) == 5
    assert counts_in(cluster.folder / "out.jsonl") == COUNTS


@pytest.mark.parametrize("component", ["source", "counts"])
def test_reset_drops_one_components_state_and_data_folder(cluster, component):
    done = half_way(cluster).stop()["messages"]["acked"]
    notes = {name: cluster.write(f"home/test/data/{name}/note", "") for name in ("source", "counts")}
    cluster.run(counting(), "--reset", component)
    lines = {"source": LINES + done, "counts": LINES - done}[component]
    assert sum(counts_in(cluster.folder / "out.jsonl").values()) == 2 * lines
    assert [name for name, note in notes.items() if not note.exists()] == [component]


def test_a_dry_run_says_what_would_be_kept_and_changes_nothing(cluster):
    assert "starts from the beginning" in cluster.run(NUMBERS, "--dry-run").stdout
    assert not cluster.home.exists()
    half_way(cluster).stop()
    before = snapshot_of(cluster.home)
    plan = cluster.submit(counting(), "--dry-run", "--reset", "counts").stdout
    assert "source keeps its state" in plan
    assert "counts loses its state" in plan
    assert "source loses its state" in cluster.run(counting(), "--dry-run", "--fresh").stdout
    assert snapshot_of(cluster.home) == before


def test_a_trial_does_not_discard_a_resumable_run_unasked(cluster):
    half_way(cluster).stop()
    assert "--name" in cluster.run(counting(), "--limit", 5, expect=2).stderr
    assert cluster.run(counting(), "--limit", 5, "--fresh").messages()["acked"] == 5


def test_the_real_run_does_not_resume_a_trial(cluster):
    trial = cluster.submit(pipeline(sequence(2000, rate=20), sink={"type": "discard"}), "--limit", 1500)
    trial.until_acked(1)
    trial.stop()
    assert cluster.run(pipeline(sequence(2000), sink={"type": "discard"})).messages()["acked"] == 2000


@pytest.mark.parametrize("ackers", [1, 0])
def test_a_finished_run_starts_again_but_replaces_its_output_only_when_asked(cluster, ackers):
    topology = NUMBERS | {"settings": {"ackers": ackers}}
    cluster.run(topology)
    assert "add --fresh" in cluster.run(topology, expect=2).stderr
    assert numbers_in(cluster) == list(range(10))
    cluster.run(topology, "--fresh", "--limit", 3)
    assert numbers_in(cluster) == [0, 1, 2]
    (cluster.folder / "out.jsonl").unlink()
    cluster.run(topology)
    assert numbers_in(cluster) == list(range(10))


def test_someone_elses_file_is_changed_only_as_if_exists_says(cluster):
    cluster.write("out.jsonl", '{"n": -1}\n')
    for arguments in ([], ["--fresh"], ["--reset", "out"]):
        assert "out: " in cluster.run(NUMBERS, *arguments, expect=2).stderr
    cluster.run(pipeline(sequence(2), out=OUT | {"if_exists": "append"}))
    assert "did not write it" in cluster.run(NUMBERS, "--fresh", expect=2).stderr
    assert numbers_in(cluster) == [-1, 0, 1]
    cluster.run(pipeline(sequence(2), out=OUT | {"if_exists": "replace"}))
    assert numbers_in(cluster) == [0, 1]


def test_an_empty_file_is_no_obstacle(cluster):
    cluster.write("out.jsonl", "")
    cluster.run(pipeline(sequence(2), out=OUT))
    assert numbers_in(cluster) == [0, 1]


def test_a_path_from_the_environment_is_neither_shown_nor_stored(cluster):
    cluster.env["TARGET"] = "hush-hush"
    topology = pipeline(sequence(2), out={"type": "file", "path": "${env:TARGET}.jsonl"})
    shown = cluster.run(topology).stderr + cluster.run(topology, expect=2).stderr
    shown += cluster.run(topology, "--fresh", "--dry-run").stdout
    assert "hush-hush" not in shown
    assert not [path for path, content in snapshot_of(cluster.home).items() if b"hush-hush" in content]


def parsing(parser, **source):
    """Lines through `parser`, a bolt with the output field "a", to a file."""
    return pipeline({"type": "file", "path": "in.txt"} | source, parse=parser, out=OUT)


STRICT = {"type": "regex", "pattern": r"^(?P<a>\d+)$"}
LENIENT = {"type": "regex", "pattern": r"(?P<a>\d+)"}


def test_a_finished_run_resumes_to_retry_its_dead_letters(cluster):
    cluster.write("in.txt", "1\nx2\n3\nx4\nx\n")
    run = cluster.run(parsing(STRICT), expect=3)
    letters = {letter["record"]["line"]: letter for letter in run.dead_letters()}
    assert sorted(letters) == ["x", "x2", "x4"]
    assert (letters["x2"]["component"], letters["x2"]["bolt"]) == ("source", "parse:0")
    assert '{"line":"x2"}' in cluster.cli("dead-letters", "test").stdout

    assert "no dead letter 99" in cluster.cli("dead-letters", "test", "--clear", 1, 99, expect=2).stderr
    cluster.cli("dead-letters", "test", "--clear", letters["x4"]["id"])
    cluster.cli("dead-letters", "test", "--retry")
    assert "with dead letters to retry" in cluster.run(parsing(LENIENT), expect=3).stderr
    assert [row["a"] for row in cluster.rows("out.jsonl")] == ["1", "3", "2"]
    assert [(letter["record"], letter["retry"]) for letter in run.dead_letters()] == [({"line": "x"}, False)]

    cluster.cli("dead-letters", "test", "--clear")
    assert run.dead_letters() == []
    assert run.wait(expect=0)["dead_letters"] == 0


def test_a_running_topology_retries_and_clears_its_dead_letters(cluster):
    cluster.write("in.txt", "1\nx\n")
    run = cluster.submit(parsing(STRICT, follow=True))
    run.until(lambda status: status["dead_letters"] == 1)
    cluster.cli("dead-letters", "test", "--retry")
    run.until(lambda _: [letter["id"] for letter in run.dead_letters()] == [2], "it to die again")
    cluster.cli("dead-letters", "test", "--clear")
    run.until(lambda status: status["dead_letters"] == 0)


def test_starting_afresh_keeps_the_earlier_dead_letters(cluster):
    cluster.write("in.txt", "1\nx2\n")
    earlier = cluster.run(parsing(STRICT), expect=3).dead_letters()
    run = cluster.run(parsing(LENIENT), "--fresh")
    assert cluster.rows(re.search(r"dead letters \(1\) are kept in (.*)", run.stderr)[1]) == earlier
    assert run.dead_letters() == []


def test_a_retried_record_that_is_still_bad_is_a_dead_letter_again_with_its_place(cluster):
    cluster.write("in.txt", "a\nbad\nc\n")
    flaky = {"type": "fault", "match": "bad", "fail_rate": 1}
    topology = pipeline({"type": "file", "path": "in.txt"}, flaky=flaky)
    cluster.run(topology, expect=3)
    cluster.cli("dead-letters", "test", "--retry")
    letters = cluster.run(topology, expect=3).dead_letters()
    assert [(letter["id"], letter["place"]) for letter in letters] == [(2, "in.txt:2")]


def test_a_retry_that_would_count_final_totals_twice_is_refused(cluster):
    cluster.write("in.txt", "a\nbad\nc\n")
    flaky = {"type": "fault", "match": "bad", "reject_rate": 1}
    counts = {"type": "count", "by": ["line"]}
    topology = pipeline({"type": "file", "path": "in.txt"}, flaky=flaky, counts=counts, keys={"type": "count"})
    cluster.run(topology, expect=3)
    cluster.cli("dead-letters", "test", "--retry")
    assert "keys has had the final results of counts" in cluster.run(topology, expect=2).stderr


@pytest.mark.parametrize("ending", ["--fresh", "--reset", "success"])
def test_a_retried_dead_letter_is_kept_until_it_is_decided(cluster, ending):
    def topology(**faults):
        flaky = {"type": "fault", "match": "bad"} | faults
        return pipeline({"type": "file", "path": "in.txt"}, {"max_attempts": "unlimited"}, flaky=flaky)

    cluster.write("in.txt", "a\nbad\nc\n")
    cluster.run(topology(reject_rate=1), expect=3)
    cluster.cli("dead-letters", "test", "--retry")
    for _ in range(2):
        run = cluster.submit(topology(fail_rate=1))
        run.until_event("fail")
        assert run.stop("--now")["messages"]["pending"] == 1
        cluster.cli("dead-letters", "test", "--retry")
    (letter,) = run.dead_letters()
    assert (letter["id"], letter["retry"]) == (1, True)

    run = cluster.run(topology(), *{"--fresh": ["--fresh"], "--reset": ["--reset", "source"], "success": []}[ending])
    assert (run.dead_letters(), run.messages()["acked"]) == ([], 3)
    assert cluster.rows("home/test/earlier/1/dead-letters.jsonl") == ([] if ending == "success" else [letter])


def put_another_file(path):
    path.unlink()
    path.write_text("somebody else's\n" * 1000)


TAMPERING = {
    "replaced": put_another_file,
    "overwritten": lambda path: path.write_text("x" * path.stat().st_size),
    "added to": lambda path: path.write_text(path.read_text() + "a note\n"),
}


# What follows an interrupted run's last checkpoint is taken for its own.
@pytest.mark.parametrize(
    ("ending", "change"),
    [(end, change) for end in ("stop", "kill") for change in TAMPERING if (end, change) != ("kill", "added to")],
)
def test_fresh_spares_a_file_that_is_no_longer_what_the_topology_wrote(cluster, ending, change):
    topology = pipeline(sequence(rate=1000), out=OUT)
    for arguments in ([], ["--fresh"]):
        run = cluster.submit(topology, *arguments)
        run.until_acked(10)
        run.until_checkpoint()
        run.stop() if ending == "stop" else run.kill_supervisor()
    TAMPERING[change](cluster.folder / "out.jsonl")
    theirs = cluster.read("out.jsonl")
    cluster.submit(topology, expect=2)
    for arguments in (["--fresh"], ["--reset", "out"], ["--fresh", "--dry-run"]):
        assert "has been changed or replaced" in cluster.submit(topology, *arguments, expect=2).stderr
    assert cluster.read("out.jsonl") == theirs


@pytest.mark.parametrize("name", ["in.txt", "out.jsonl"])
def test_a_dry_run_objects_to_a_changed_file_as_the_start_does(cluster, name):
    cluster.write("in.txt", TEXT)
    topology = pipeline({"type": "file", "path": "in.txt", "rate": 40}, out=OUT)
    run = cluster.submit(topology)
    run.until_acked(2)
    run.stop()
    assert "resumes from checkpoint" in cluster.submit(topology, "--dry-run").stdout
    cluster.write(name, "other\n")
    objection = cluster.submit(topology, "--dry-run", expect=2).stderr
    assert re.search(f"{name} has .*--fresh", objection)[0] in cluster.submit(topology, expect=2).stderr


def test_reset_after_a_finished_run_says_that_everything_starts_again(cluster):
    topology = pipeline(sequence(5), counts={"type": "count"}, out={"type": "stdout"})
    first = cluster.run(topology).stdout
    run = cluster.run(topology, "--reset", "counts")
    assert run.stdout == first and "the last run finished, so --reset has no state to keep" in run.stderr
