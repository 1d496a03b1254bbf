"""aggregate, window, join and dedupe: bad input, lateness, silence and the examples."""

import contextlib
import sqlite3
import time
from collections import Counter

import pytest

from harness import PATIENCE, ROOT, json_lines, wait_until
from python_code import python
from records import as_lines, errors_of, jsonl_spout, sink, through, values_in
from workloads import pipeline, sequence

EXAMPLES = ROOT / "topologies"
TEN_SECONDS = {"type": "window", "time": "ts", "size": "10s", "lateness": "0s"}


def at(*times):
    return [{"ts": ts} for ts in times]


def append(cluster, name, text):
    with (cluster.folder / name).open("a") as file:
        file.write(text)


def test_numbers_as_text_add_up_and_other_text_is_rejected(cluster):
    cluster.write("in.csv", "shop,price\na,9\na,10\na,\nb,0.1\nb,0.2\nb,0.3\nb,free\n")
    aggregates = {"n": "count()", "sum": "sum(price)", "max": "max(price)"}
    spout = {"type": "file", "path": "in.csv", "format": "csv"}
    run = cluster.run(through(spout, {"type": "aggregate", "by": ["shop"], "aggregates": aggregates}), expect=3)
    assert sorted(values_in(cluster)) == [("a", 3, 19, 10), ("b", 3, 0.6, 0.3)]
    assert 'the field "price" is "free", which is not a number' in errors_of(run)[0]


def test_an_integer_sum_never_wraps(cluster):
    most = 2**63 - 1
    records = [{"k": k, "v": v} for k, v in [(1, most), (1, most), (2, most), (2, most), (2, -most)]]
    bolt = {"type": "aggregate", "by": ["k"], "aggregates": {"sum": "sum(v)"}}
    run = cluster.run(through(jsonl_spout(cluster, records), bolt))
    assert sorted(values_in(cluster)) == [(1, str(2 * most)), (2, most)]
    assert run.events("overflow")


def test_emit_every_gives_only_the_changed_keys(cluster):
    spout = jsonl_spout(cluster, [{"k": "a"}, {"k": "b"}], follow=True)
    cluster.submit(through(spout, {"type": "aggregate", "by": ["k"], "emit_every": "20ms"}))
    wait_until(lambda: len(values_in(cluster)) == 2)
    append(cluster, "in.jsonl", as_lines([{"k": "b"}]))
    wait_until(lambda: len(values_in(cluster)) > 2)
    assert values_in(cluster) == [("a", 1), ("b", 1), ("b", 2)]


def test_an_unreadable_time_is_rejected_with_its_value(cluster):
    records = at("2025-03-03T09:00:01Z", "yesterday", None, 1740992402000, "2025-03-03 10:00:03.5+01:00")
    run = cluster.run(through(jsonl_spout(cluster, records), TEN_SECONDS), expect=3)
    assert values_in(cluster) == [("2025-03-03T09:00:00Z", "2025-03-03T09:00:10Z", 2)]
    word, milliseconds, null = errors_of(run)
    assert 'the field "ts" is "yesterday"' in word
    assert "unix_ms" in milliseconds
    assert 'the field "ts" is null, which gives no time' in null


@pytest.mark.parametrize("position", [0, 1, 20])
@pytest.mark.parametrize("future", [90_000, 4_102_444_800])
def test_a_record_from_the_far_future_makes_no_other_late(cluster, position, future):
    times = list(range(40))
    times.insert(position, future)
    cluster.run(through(jsonl_spout(cluster, at(*times)), TEN_SECONDS))
    assert values_in(cluster) == [(start, start + 10, 10) for start in (0, 10, 20, 30)] + [(future, future + 10, 1)]


@pytest.mark.parametrize("position", [0, 20])
@pytest.mark.parametrize("step", [0, 1])
def test_nor_does_one_that_a_bolt_turns_into_many_tuples(cluster, position, step):
    times = list(range(0, 400, 10))
    times.insert(position, 90_000)
    many = python(
        cluster, f"def f(row): yield from ({{'ts': row['ts'] + {step} * i}} for i in range(6))", outputs=["ts"]
    )
    cluster.run(pipeline(jsonl_spout(cluster, at(*times)), many=many, bolt=TEN_SECONDS, out=sink("bolt")))
    assert values_in(cluster) == [(start, start + 10, 6) for start in sorted(times)]


def test_years_of_lateness_are_told_in_days(cluster):
    run = cluster.run(through(jsonl_spout(cluster, at(10**8, 10**8 + 1, 0)), TEN_SECONDS), expect=3)
    assert "1157d behind" in errors_of(run)[0]


def test_a_late_record_that_nobody_takes_is_a_dead_letter(cluster):
    run = cluster.run(through(jsonl_spout(cluster, at(1, 12, 11, 3)), TEN_SECONDS), expect=3)
    assert values_in(cluster) == [(0, 10, 1), (10, 20, 2)]
    assert 'late: the field "ts" is 3, which is 9s behind' in errors_of(run)[0]


@pytest.mark.quick
@pytest.mark.parametrize("live", [True, False], ids=["live", "historic"])
def test_storm_1859_a_late_event_then_silence(cluster, live):
    size = 1 if live else 3600
    now = int(time.time()) if live else 36_000
    spout = jsonl_spout(cluster, at(now - size, now, now - size), follow=True)
    run = cluster.submit(through(spout, TEN_SECONDS | {"size": f"{size}s", "idle": "200ms"}, "late"))
    wait_until(lambda: values_in(cluster) == [(now - size, now, 1), (now, now + size, 1)], "the open window")
    run.until_acked(3)
    wait_until(lambda: run.component("bolt")["gauges"] == {"late": 1})
    wait_until(lambda: values_in(cluster, "bolt.late") == [(now - size,)])


def test_a_silent_source_holds_the_others_back_only_until_it_is_idle(cluster):
    spouts = {"quiet": jsonl_spout(cluster, at(1, 2), "quiet", follow=True), "busy": sequence(rate=500)}
    bolts = {
        "timed": {"type": "map", "inputs": ["busy"], "set": {"ts": "n"}, "outputs": ["ts"]},
        "bolt": TEN_SECONDS | {"inputs": ["quiet", "timed"], "idle": "200ms"},
        "out": sink("bolt"),
    }
    cluster.submit({"spouts": spouts, "bolts": bolts})
    wait_until(lambda: values_in(cluster)[:2] == [(0, 10, 12), (10, 20, 10)])


def test_a_window_outlasts_the_message_timeout_and_a_stop_does_not_close_it(cluster):
    topology = through(jsonl_spout(cluster, at(1, 2), follow=True), TEN_SECONDS | {"size": "1d", "idle": "1h"})
    topology["settings"] = {"message_timeout": "1s"}
    run = cluster.submit(topology)
    run.until_acked(2)
    assert run.stop()["messages"]["pending"] == 0
    assert values_in(cluster) == []

    append(cluster, "in.jsonl", as_lines(at(3, 86_400)))
    # A new spout shifts the numbers of the tasks.
    topology["spouts"] = {"another": sequence(1)} | topology["spouts"]
    cluster.submit(topology)
    wait_until(lambda: values_in(cluster) == [(0, 86_400, 3)])


def test_resuming_with_other_windows_is_refused(cluster):
    spout = jsonl_spout(cluster, at(1), follow=True)
    run = cluster.submit(through(spout, TEN_SECONDS))
    run.until_acked(1)
    run.stop()
    assert "size" in cluster.submit(through(spout, TEN_SECONDS | {"size": "20s"}), expect=2).stderr


def test_windows_by_arrival_count_each_record_once_through_a_kill(cluster):
    run = cluster.submit(through(sequence(1000, rate=1000), {"type": "window", "size": "100ms", "slide": "50ms"}))
    run.until_acked(100)
    cluster.cli("kill-worker", "test", "bolt:0", expect=None)
    run.wait()
    rows = cluster.rows("bolt.jsonl")
    assert sum(row["count"] for row in rows) == 2 * 1000
    assert len({row["window_start"] for row in rows}) == len(rows) > 2


def test_a_window_feeds_a_window_also_in_silence(cluster):
    spout = jsonl_spout(cluster, [{"ts": ts, "k": ts % 3} for ts in range(25)], follow=True)
    first = TEN_SECONDS | {"by": ["k"], "idle": "100ms", "parallelism": 2}
    second = TEN_SECONDS | {"time": "window_start", "idle": "1s", "aggregates": {"most": "max(count)"}}
    cluster.submit(pipeline(spout, first=first, bolt=second, out=sink("bolt")))
    wait_until(lambda: values_in(cluster) == [(0, 10, 4), (10, 20, 4), (20, 30, 2)])


def test_a_join_tells_of_keys_of_two_types(cluster):
    spouts = {
        "a": jsonl_spout(cluster, [{"id": 42, "v": 1}], "a"),
        "b": jsonl_spout(cluster, [{"to": "42", "v": 2}], "b"),
    }
    join = {"type": "join", "inputs": ["a", "b"], "by": ["id"], "right_by": ["to"], "within": "1h"}
    run = cluster.run({"spouts": spouts, "bolts": {"bolt": join, "out": sink("bolt", "unmatched")}})
    assert sorted(cluster.rows("bolt.unmatched.jsonl"), key=lambda row: row["input"]) == [
        {"id": 42, "v": 1, "b_v": None, "input": "a"},
        {"id": "42", "v": None, "b_v": 2, "input": "b"},
    ]
    assert "another type" in run.events("mistake")[0]["text"]


def test_the_inputs_of_a_join_may_spell_times_differently(cluster):
    spouts = {
        "a": jsonl_spout(cluster, [{"id": 1, "at": "2025-03-03T09:00:00Z"}], "a"),
        "b": jsonl_spout(cluster, [{"id": 1, "at": 1740992460000}], "b"),
    }
    join = {"type": "join", "inputs": ["a", "b"], "by": ["id"], "within": "1m", "time": "at"}
    cluster.run({"spouts": spouts, "bolts": {"bolt": join | {"right_time_format": "unix_ms"}, "out": sink("bolt")}})
    assert values_in(cluster) == [(1, "2025-03-03T09:00:00Z", 1740992460000)]


def test_dedupe_does_not_take_records_without_a_key_for_duplicates(cluster):
    spout = jsonl_spout(cluster, [{"id": 1}, {}, {"id": None}, {"id": ""}, {"id": 1}])
    run = cluster.run(through(spout, {"type": "dedupe", "by": ["id"], "within": "1h"}), expect=3)
    assert values_in(cluster) == [(1,)]
    assert [error.split(",")[0] for error in errors_of(run)] == [
        f'the field "id" is {id}' for id in ('""', "null", "null")
    ]


def test_the_error_rates_example_follows_a_rotation(cluster):
    lines = (EXAMPLES / "access.log").read_text().splitlines(keepends=True)
    log = cluster.write("access.log", "".join(lines[:4]))
    settings = ("--set", "log=access.log", "--set", "database=rates.db")
    run = cluster.submit(EXAMPLES / "error_rates.json", *settings, "--set", "idle=1h")
    run.until_acked(4)
    log.rename(cluster.folder / "access.log.1")
    cluster.write("access.log", "".join(lines[4:]))
    run.until_acked(8)
    run.stop()
    cluster.submit(EXAMPLES / "error_rates.json", *settings, "--set", "idle=200ms")

    def rows():
        with contextlib.closing(sqlite3.connect(cluster.folder / "rates.db", timeout=PATIENCE)) as database:
            return database.execute(
                "select window_start, path, requests, errors, error_rate from error_rates"
            ).fetchall()

    wait_until(lambda: len(rows()) >= 6)
    assert sorted(rows()) == [
        ("2025-03-03T09:00:00Z", "/", 1, 0, 0.0),
        ("2025-03-03T09:00:00Z", "/checkout", 3, 2, 2 / 3),
        ("2025-03-03T09:01:00Z", "/", 1, 0, 0.0),
        ("2025-03-03T09:01:00Z", "/checkout", 1, 0, 0.0),
        ("2025-03-03T09:01:00Z", "/favicon.ico", 1, 0, 0.0),
        ("2025-03-03T09:02:00Z", "/", 1, 0, 0.0),
    ]


def test_the_unpaid_orders_example(cluster):
    alerts = json_lines(cluster.run(EXAMPLES / "unpaid_orders.json").stdout)
    assert [(alert["order_id"], alert["alert"]) for alert in alerts] == [
        ("1002", "shop-04 has not paid 310.40"),
        ("1005", "shop-09 has not paid 54.10"),
    ]


def test_the_top_words_example_has_each_word_in_three_windows(cluster):
    cluster.write("book.txt", "Storm after storm and then calm\n" * 100)
    run = cluster.run(EXAMPLES / "top_words.json", "--set", "input=book.txt", "--set", "rate=500")
    totals = Counter()
    for window in json_lines(run.stdout):
        assert window["top"][0]["value"] == "storm"
        totals.update({item["value"]: item["count"] for item in window["top"]})
    assert totals == {"storm": 600, "after": 300, "then": 300, "calm": 300}


def test_state_shows_what_each_bolt_holds_for_a_key(cluster):
    records = [{"ts": ts, "k": k, "v": v} for ts, k, v in [(1, "a", 5), (2, 7, 1), (3, "a", 6), (14, "a", 2)]]
    keyed = {"inputs": ["left"], "by": ["k"], "parallelism": 2}
    timed = keyed | {"time": "ts", "lateness": "1h", "idle": "1h"}
    sums = {"aggregates": {"total": "sum(v)"}}
    cases = {
        "running": (keyed | sums | {"type": "aggregate"}, {"total": 13}),
        "tumbling": (
            timed | sums | {"type": "window", "size": "10s"},
            {"open": [{"from": 0, "total": 11}, {"from": 10, "total": 2}]},
        ),
        "sessions": (
            timed | sums | {"type": "window", "gap": "5s"},
            {"open": [{"from": 1, "total": 11}, {"from": 14, "total": 2}]},
        ),
        "counted": (keyed | sums | {"type": "window", "size": 2}, {"open": [{"from": 2, "total": 2}]}),
        "pairs": (
            timed | {"type": "join", "inputs": ["left", "right"], "within": "1s"},
            {"left": [records[0], *records[2:]], "right": [{"ts": 9, "w": "x"}]},
        ),
        "once": (timed | {"type": "dedupe", "within": "5s"}, {"passed": [1, 14]}),
    }
    spouts = {
        "left": jsonl_spout(cluster, records, "left", follow=True),
        "right": jsonl_spout(cluster, [{"k": "a", "ts": 9, "w": "x"}], "right", follow=True),
    }
    topology = {"spouts": spouts, "bolts": {name: bolt for name, (bolt, _) in cases.items()}}
    run = cluster.submit(topology)
    run.until_acked(5)
    run.stop()
    cluster.submit(topology)
    for name, (_, held) in cases.items():
        assert [line["state"] for line in json_lines(cluster.cli("state", "test", name, "a").stdout)] == [held], name
        assert cluster.cli("state", "test", name, "7").stdout
        cluster.cli("state", "test", name, "absent", expect=1)
