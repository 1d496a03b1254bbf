"""Tuples that fail: replays, timeouts, bad records and outages."""

import json

import pytest

from workloads import counts_in, numbers_to_file, numbers_written, pipeline, sequence, word_count

PATIENT = {"max_attempts": "unlimited"}


def fault(**options):
    return {"type": "fault", "seed": 7} | options


def all_but(count, *missing):
    return [n for n in range(count) if n not in missing]


@pytest.mark.quick
def test_a_failed_message_is_replayed_and_written_once(cluster):
    run = cluster.run(numbers_to_file(sequence(20_000), PATIENT, flaky=fault(fail_rate=0.05, parallelism=3)))
    assert numbers_written(cluster) == list(range(20_000))
    messages = run.messages()
    assert messages["failed"] == messages["replayed"] > 500
    assert (messages["acked"], messages["timed_out"], messages["dead"]) == (20_000, 0, 0)
    assert run.events("fail")[0]["task"].startswith("flaky:")


def test_replays_of_one_message_back_off(cluster):
    run = cluster.submit(pipeline(sequence(2), PATIENT, broken=fault(match="1", fail_rate=1)))
    # A round trip takes well under a millisecond, so without back-off there would be thousands.
    assert run.until(lambda status: status["uptime"] > 1.5 and status["messages"]["failed"] >= 3)
    assert run.messages()["failed"] < 50


def test_a_forgotten_ack_times_out_and_the_event_names_the_bolt_and_the_tuple(cluster):
    # STORM-521
    bolts = {"before": {"type": "identity"}, "forgetful": fault(match="4242", drop_rate=1), "after": fault()}
    run = cluster.submit(pipeline(sequence(5_000), {"message_timeout": "1s"} | PATIENT, **bolts))
    launched = run.status()["started_at"]
    event = run.until_event("timeout")
    assert event["time"] - launched >= 1
    assert "forgetful" in json.dumps(event) and "4242" in event["record"]
    messages = run.until(lambda status: status["messages"]["timed_out"] and status["messages"]["replayed"])["messages"]
    assert messages["failed"] == 0


def test_messages_that_time_out_are_replayed_and_written_once(cluster):
    settings = {"message_timeout": "300ms"} | PATIENT
    run = cluster.run(numbers_to_file(sequence(2_000), settings, forgetful=fault(drop_rate=0.01)))
    assert numbers_written(cluster) == list(range(2_000))
    assert run.messages()["timed_out"] > 0


def test_a_rejected_record_goes_to_the_dead_letters_at_once(cluster):
    run = cluster.run(numbers_to_file(sequence(1_000), picky=fault(match="777", reject_rate=1)), expect=3)
    assert numbers_written(cluster) == all_but(1_000, 777)
    (letter,) = run.dead_letters()
    assert letter["attempts"] == 1
    assert run.messages()["replayed"] == 0


@pytest.mark.parametrize("position", [0, 500, 999], ids=["first", "middle", "last"])
def test_a_record_that_always_fails_is_the_only_dead_letter(cluster, position):
    # STORM-1869
    broken = fault(match=str(position), fail_rate=1, parallelism=2)
    run = cluster.run(numbers_to_file(sequence(1_000), {"max_attempts": 3}, broken=broken), expect=3)
    assert numbers_written(cluster) == all_but(1_000, position)
    (letter,) = run.dead_letters()
    assert letter["attempts"] >= 3 and "broken" in json.dumps(letter) and str(position) in json.dumps(letter["record"])
    assert (run.messages()["acked"], run.messages()["dead"]) == (999, 1)
    assert len(run.events("dead_letter")) == 1


@pytest.mark.parametrize("settings", [{}, {"workers": 1}], ids=["replays", "rollbacks"])
def test_a_record_that_crashes_its_worker_is_the_only_dead_letter_of_100_000(cluster, settings):
    topology = numbers_to_file(sequence(100_000), settings, fragile=fault(match="61803", crash_rate=1))
    run = cluster.run(topology, expect=3)
    assert numbers_written(cluster) == all_but(100_000, 61_803)
    (letter,) = run.dead_letters()
    assert "61803" in json.dumps(letter["record"]) and "fragile" in json.dumps(letter)


CRASH_SITES = {
    "on the first record": (0, {}, {}),
    "with three spout tasks": (7_777, {"parallelism": 3}, {}),
    "behind a committing bolt": (7_777, {}, {"counts": {"type": "count", "by": ["n"], "parallelism": 2}}),
}


@pytest.mark.parametrize("settings", [{}, {"workers": 1}], ids=["replays", "rollbacks"])
@pytest.mark.parametrize("site", CRASH_SITES)
def test_a_crash_is_traced_to_its_record(cluster, site, settings):
    bad, spout, upstream = CRASH_SITES[site]
    fragile = fault(match=str(bad), crash_rate=1, parallelism=2)
    run = cluster.run(numbers_to_file(sequence(20_000, **spout), settings, **upstream, fragile=fragile), expect=3)
    assert sorted(numbers_written(cluster)) == all_but(20_000, bad)
    assert [letter["record"]["n"] for letter in run.dead_letters()] == [bad]


@pytest.mark.parametrize("settings", [{}, {"workers": 1}], ids=["replays", "rollbacks"])
def test_crashes_that_are_no_records_fault_make_no_dead_letters(cluster, settings):
    # With no seed, or each new worker would crash at the same count.
    run = cluster.run(numbers_to_file(sequence(100_000), settings, shaky={"type": "fault", "crash_rate": 0.0002}))
    assert numbers_written(cluster) == list(range(100_000))
    # 20 crashes are to be expected of one pass over the input.
    assert 0 < len(run.events("death")) < 100 and not run.dead_letters()


def test_a_record_that_fails_its_whole_batch_takes_no_neighbour_with_it(cluster):
    batcher = fault(match="777", fail_rate=1, batch=200, tick="20ms")
    cluster.run(numbers_to_file(sequence(2_000), batcher=batcher), expect=3)
    assert numbers_written(cluster) == all_but(2_000, 777)


def test_several_records_that_crash_their_worker_are_each_found(cluster):
    lines = ["poison" if n in (10, 11, 700) else f"line{n}" for n in range(1_000)]
    cluster.write("input.txt", "\n".join(lines) + "\n")
    topology = word_count({"path": "input.txt"}, {"max_attempts": 2}, fault={"match": "poison", "crash_rate": 1})
    assert len(cluster.run(topology, expect=3).dead_letters()) == 3
    assert counts_in(cluster.folder / "counts.jsonl") == {line: 1 for line in lines if line != "poison"}


def test_a_record_that_hangs_its_worker_is_the_only_dead_letter(cluster):
    settings = {"hang_timeout": "1s", "max_attempts": 1}
    run = cluster.run(numbers_to_file(sequence(4), settings, stuck=fault(match="2", delay="1h")), expect=3)
    assert numbers_written(cluster) == [0, 1, 3]
    assert len(run.dead_letters()) == 1 and run.events("hang")


def test_a_record_that_is_never_acked_is_the_only_dead_letter(cluster):
    settings = {"message_timeout": "500ms", "max_attempts": 2}
    run = cluster.run(numbers_to_file(sequence(100), settings, forgetful=fault(match="50", drop_rate=1)), expect=3)
    assert numbers_written(cluster) == all_but(100, 50)
    assert len(run.dead_letters()) == 1


def test_a_dead_letter_on_one_branch_is_applied_on_no_other(cluster):
    topology = numbers_to_file(sequence(100))
    topology["bolts"]["picky"] = fault(match="50", reject_rate=1, inputs=["source"])
    cluster.run(topology, expect=3)
    assert numbers_written(cluster) == all_but(100, 50)


def test_a_stuck_message_delays_later_results_and_status_names_it(cluster):
    gate = cluster.write("gate", "")
    run = cluster.submit(numbers_to_file(sequence(5_000), PATIENT, gated=fault(match="1234", fail_while=str(gate))))
    run.until(lambda status: "1234" in status["bottleneck"], "the stuck message to be named")
    assert max(numbers_written(cluster), default=0) < 1_234
    gate.unlink()
    run.wait()
    assert numbers_written(cluster) == list(range(5_000))


@pytest.mark.parametrize(
    ("seconds", "from_the_start"), [(2, True), (2, False), pytest.param(60, False, marks=pytest.mark.long)]
)
def test_an_outage_makes_no_dead_letters_and_the_flow_resumes(cluster, seconds, from_the_start):
    outage = cluster.folder / "outage"
    if from_the_start:
        outage.touch()
    database = fault(fail_while=str(outage), parallelism=2)
    run = cluster.submit(numbers_to_file(sequence(rate=5_000), {"max_attempts": 2}, database=database))
    if not from_the_start:
        run.until_acked(500)
        outage.touch()
    began = run.until(lambda status: "database" in status["bottleneck"] and status["messages"]["failed"], "the cause")
    for second in range(1, seconds + 1):
        status = run.until(lambda status, second=second: status["uptime"] > began["uptime"] + second)
    # It probes, and does not pour the input into the bolt.
    assert 0 < status["messages"]["failed"] - began["messages"]["failed"] < 1_000 * seconds
    outage.unlink()
    run.until_more_acked(5_000)
    acked = run.stop()["messages"]["acked"]
    assert run.dead_letters() == []
    assert numbers_written(cluster) == list(range(acked))


def test_an_outage_that_only_a_few_records_meet_kills_none_of_them(cluster):
    path = cluster.write("input.txt", "before\n" * 100)
    source = {"type": "file", "path": "input.txt", "follow": True}
    run = cluster.submit(pipeline(source, {"max_attempts": 2}, database=fault(fail_while="outage")))
    run.until_acked(100)
    outage = cluster.write("outage", "")
    with path.open("a") as file:
        file.write("during\n" * 2)
    run.until(lambda status: status["messages"]["failed"] >= 10, "more failures than max_attempts allows")
    outage.unlink()
    assert run.until_acked(102)["messages"]["dead"] == 0


def test_a_finite_input_gives_up_on_an_outage_and_resumes_later(cluster):
    outage = cluster.write("outage", "")
    topology = numbers_to_file(sequence(1_000), {"give_up_after": "1s"}, database=fault(fail_while=str(outage)))
    run = cluster.run(topology, expect=1)
    status = run.status()
    assert status["state"] == "failed" and status["uptime"] >= 1
    assert "database" in status["error"] and "database" in run.stderr
    assert run.dead_letters() == []
    outage.unlink()
    cluster.run(topology)
    assert numbers_written(cluster) == list(range(1_000))


def test_an_endless_input_never_gives_up(cluster):
    run = cluster.submit(pipeline(sequence(), {"give_up_after": "100ms"}, broken=fault(fail_rate=1)))
    assert run.until(lambda status: status["uptime"] > 1.5)["state"] == "running"
    assert run.dead_letters() == []


def test_a_run_of_bad_records_is_not_mistaken_for_an_outage(cluster):
    lines = ["good"] * 100 + ["bad"] * 50 + ["good"] * 100
    cluster.write("input.txt", "\n".join(lines) + "\n")
    topology = word_count({"path": "input.txt"}, {"max_attempts": 2}, fault={"match": "bad", "fail_rate": 1})
    assert len(cluster.run(topology, expect=3).dead_letters()) == 50
    assert counts_in(cluster.folder / "counts.jsonl") == {"good": 200}
