"""Aggregates, windows, joins and dedupe equal SQL's answers on disordered input, whatever happens to the processes.

STORMLITE_SEEDS=20 tries more seeds.
"""

import json
import os
import random
import sqlite3
from collections import Counter

import pytest

from records import as_lines, sink

FIELDS = ["seq", "t", "k", "v", "x", "w"]
RECORDS = 1200  # in each file
DISORDER = 2000  # ms; the bolts with less lateness than this have late records
AGGREGATES = {
    "n": ("count()", "count(*)"),
    "with_v": ("count(v)", "count(v)"),
    "total": ("sum(v)", "sum(v)"),
    "real_total": ("sum(x)", "sum(x)"),
    "least": ("min(v)", "min(v)"),
    "most": ("max(x)", "max(x)"),
    "mean": ("mean(v)", "1.0 * sum(v) / count(v)"),
    "first": ("first(seq)", "max(iif(forwards = 1, seq, null))"),
    "last": ("last(w)", "max(iif(forwards = size, w, null))"),
    "words": ("distinct(w)", "count(distinct w)"),
    "top": ("top(w, 2)", "json_array(max(iif(w_rank = 1, w_item, null)), max(iif(w_rank = 2, w_item, null)))"),
    "p90": ("p90(x)", "min(iif(x_rank * 10 >= size * 9, x, null))"),
}


def generate(dice, file):
    """Bursts and lulls from before 1970 on, with ties, nulls, keys of two types and integers beyond 2^53."""
    now = -20_000
    for seq in range(file * RECORDS, (file + 1) * RECORDS):
        now += dice.choice([0, 10, 50, 100, 200]) if dice.random() < 0.98 else dice.randrange(600) * 10
        yield {
            "seq": seq,
            "t": now - dice.randrange(DISORDER // 10) * 10,
            "k": dice.choice([1, 1, 1, "1", "a", "b", None, dice.randrange(30)]),
            "v": dice.choice([None, dice.randint(-50, 50), dice.randint(-(2**54), 2**54) if seq % 9 == 0 else 0]),
            "x": dice.lognormvariate(0, 3),
            "w": dice.choice("abcdefg"),
        }


def aggregated(members, order="t, seq"):
    """`members` gives each record once for each group that it is in, with the group's bounds a and b."""
    return f"""
        with members as ({members}),
        counted as (select *, count(*) over (partition by a, b, k, w) as w_count from members),
        ranked as (select *, count(*) over g as size, row_number() over (g order by {order}) as forwards,
                     row_number() over (g order by x) as x_rank, w || w_count as w_item,
                     dense_rank() over (g order by w_count desc, w) as w_rank
                   from counted window g as (partition by a, b, k))
        select a, b, k, {", ".join(sql for _, sql in AGGREGATES.values())} from ranked group by a, b, k
    """


def time_windows(size, slide, lateness):
    windows = f"select n * {slide} as a, n * {slide} + {size} as b from numbers"
    late = f"""select seq from records where source = 'left' and
               (select min(b) from ({windows}) where b > t) <= newest - {lateness}"""
    on_time = f"select * from records where source = 'left' and seq not in ({late})"
    return aggregated(f"select * from ({on_time}) join ({windows}) on a <= t and t < b"), late


def sessions(gap, lateness):
    late = f"select seq from records where source = 'left' and t < newest - {lateness}"
    starts = f"""select *, coalesce(t - lag(t) over (partition by k order by t, seq) >= {gap}, 1) as starts
                 from records where source = 'left' and seq not in ({late})"""
    numbered = f"select *, sum(starts) over (partition by k order by t, seq) as session from ({starts})"
    bounded = f"""select *, min(t) over s as a, max(t) over s + {gap} as b
                  from ({numbered}) window s as (partition by k, session)"""
    return aggregated(bounded), late


def count_windows(size, slide):
    placed = """select *, row_number() over (partition by k order by seq) - 1 as place,
                count(*) over (partition by k) as places from records where source = 'left'"""
    members = f"""select *, max(n * {slide} - {size}, 0) as a, min(n * {slide}, places) as b
                  from ({placed}) join numbers on n between place / {slide} + 1 and (place + {size}) / {slide}
                  where (n - 1) * {slide} < places"""
    return aggregated(members, "seq")


def join(within, lateness):
    on_time = f"(select * from records where t >= newest - {lateness})"
    pair = f"l.k = r.k and l.source != r.source and abs(l.t - r.t) <= {within}"
    return (
        f"select l.seq, r.seq, l.k from {on_time} l join {on_time} r on {pair} where l.source = 'left'",
        f"select seq, k from {on_time} l where not exists (select 1 from {on_time} r where {pair})",
        f"select seq, k from records where t < newest - {lateness}",
    )


def dedupe(within):
    """A key's records in order, carrying the list of the times that have passed."""
    new = f"not exists (select 1 from json_each(times) where abs(value - t) < {within})"
    return f"""
        with recursive
        placed as materialized (select seq, k, t, row_number() over (partition by k order by seq) as place
                                from records where source = 'left' and k is not null),
        walk(k, place, seq, passed, times) as (
            select distinct k, 0, null, 0, '[]' from placed
            union all
            select p.k, p.place, p.seq, {new}, iif({new}, json_insert(times, '$[#]', t), times)
            from walk join placed p on p.k is walk.k and p.place = walk.place + 1)
        select seq from walk where passed"""


def database_of(files):
    database = sqlite3.connect(":memory:")
    database.execute(f"create table input(source, file, {', '.join(FIELDS)})")
    for name, records in files.items():
        rows = [(name.rstrip("01"), name, *record.values()) for record in records]
        database.executemany("insert into input values (?, ?, ?, ?, ?, ?, ?, ?)", rows)
    database.executescript("""
        create table records as select *, max(t) over (partition by file order by seq) as newest from input;
        create index by_key on records(k, t);
        create table numbers(n integer primary key);""")
    database.executemany("insert into numbers values (?)", [(n,) for n in range(-50, 450)])
    return database


def assert_same_groups(rows, expected, name):
    ours = {(row.get("window_start"), row.get("window_end"), row["k"]): row for row in rows}
    assert len(ours) == len(rows), f"{name} repeats a group"
    theirs = {row[:3]: dict(zip(AGGREGATES, row[3:], strict=True)) for row in expected}
    assert ours.keys() == theirs.keys(), name
    for group, answer in theirs.items():
        row = {field: ours[group][field] for field in AGGREGATES}
        row["top"] = [f"{item['value']}{item['count']}" for item in row["top"]]
        answer["top"] = [item for item in json.loads(answer["top"]) if item]
        answer["p90"] = pytest.approx(answer["p90"], rel=0.005)
        answer["real_total"] = pytest.approx(answer["real_total"], rel=1e-12)
        answer["mean"] = answer["mean"] and pytest.approx(answer["mean"], rel=1e-15)
        assert row == answer, f"{name}: {group}"


def topology(parallelism, rate):
    """Which records are late depends on the parallelism, so the bolts that have some keep one task."""
    timed = {
        "time": "t",
        "time_format": "unix_ms",
        "lateness": f"{DISORDER}ms",
        "by": ["k"],
        "parallelism": parallelism,
    }
    strict = timed | {"lateness": "700ms", "parallelism": 1}
    grouped = {"inputs": ["left_records"], "aggregates": {name: call for name, (call, _) in AGGREGATES.items()}}
    window = grouped | {"type": "window"}
    joined = {"type": "join", "inputs": ["left_records", "right_records"], "within": "600ms"}
    stateful = {
        "running": grouped | {"type": "aggregate", "by": ["k"], "parallelism": parallelism},
        "tumbling": window | timed | {"size": "5s"},
        "sliding": window | timed | {"size": "7s", "slide": "2s"},
        "sliding_strict": window | strict | {"size": "3s", "slide": "1s"},
        "sessions": window | timed | {"gap": "500ms"},
        "sessions_strict": window | strict | {"gap": "300ms"},
        "counted": window | {"size": 10, "slide": 4, "by": ["k"], "parallelism": parallelism},
        "pairs": joined | timed,
        "pairs_strict": joined | strict,
        "unique": timed | {"type": "dedupe", "inputs": ["left_keyed"], "within": "3s"},
    }
    bolts = stateful | {f"{name}_out": sink(name) for name in stateful}
    bolts |= {f"{name}_late": sink(name, "late") for name in stateful if name.endswith("strict")}
    bolts |= {f"{name}_lone": sink(name, "unmatched") for name in ("pairs", "pairs_strict")}
    bolts["left_keyed"] = {"type": "filter", "inputs": ["left_records"], "where": "k != null"}
    spouts = {}
    for side, files in (("left", 2), ("right", 1)):
        spouts[side] = {"type": "file", "path": f"{side}?.txt", "rate": rate * files}
        bolts[f"{side}_parsed"] = {"type": "json", "inputs": [side], "outputs": FIELDS, "parallelism": 2}
        bolts[f"{side}_records"] = {"type": "fault", "inputs": [f"{side}_parsed"], "fail_rate": 0.01}
    settings = {"workers": 5, "checkpoint_interval": "50ms", "max_attempts": "unlimited"}
    return {"spouts": spouts, "bolts": bolts, "settings": settings}


def run_through_faults(cluster, dice):
    """Each stretch is slow enough that the input cannot run out before its faults."""
    for parallelism in (2, 3):
        run = cluster.submit(topology(parallelism, rate=25))
        for task in dice.sample(["sliding:0", "sessions:1", "pairs:0", "left_parsed:0", "acker:0", "left:0"], 2):
            run.until_more_acked(50)
            run.kill(task)
        assert run.stop()["state"] == "stopped"
    acked = run.messages()["acked"]
    run = cluster.submit(topology(1, rate=1000))
    run.until_acked(acked + 500)
    cluster.cli("kill-worker", "test", "sliding:0", expect=None)
    assert run.wait()["messages"]["replayed"] > 0


@pytest.mark.parametrize("seed", range(int(os.environ.get("STORMLITE_SEEDS", "1"))))
def test_results_equal_sql(cluster, seed):
    dice = random.Random(seed)
    files = {name: list(generate(dice, file)) for file, name in enumerate(["left0", "left1", "right0"])}
    for name, records in files.items():
        cluster.write(f"{name}.txt", as_lines(records))
    run_through_faults(cluster, dice)

    database = database_of(files)

    def answer(query):
        rows = database.execute(query).fetchall()
        assert rows, f"the input does not exercise {query}"
        return rows

    def assert_same(name, columns, query):
        assert Counter(columns(row) for row in cluster.rows(f"{name}.jsonl")) == Counter(answer(query)), name

    def lone(row):
        return row["seq" if row["input"] == "left_records" else "right_records_seq"], row["k"]

    for name, (query, late) in {
        "running": (aggregated("select *, null as a, null as b from records where source = 'left'", "seq"), None),
        "tumbling": time_windows(5000, 5000, DISORDER),
        "sliding": time_windows(7000, 2000, DISORDER),
        "sliding_strict": time_windows(3000, 1000, 700),
        "sessions": sessions(500, DISORDER),
        "sessions_strict": sessions(300, 700),
        "counted": (count_windows(10, 4), None),
    }.items():
        assert_same_groups(cluster.rows(f"{name}.jsonl"), answer(query), name)
        if name.endswith("strict"):
            assert_same(f"{name}.late", lambda row: (row["seq"],), late)
    for name, lateness in (("pairs", DISORDER), ("pairs_strict", 700)):
        pairs, unmatched, late = join(600, lateness)
        assert_same(name, lambda row: (row["seq"], row["right_records_seq"], row["k"]), pairs)
        assert_same(f"{name}.unmatched", lone, unmatched)
    assert_same("pairs_strict.late", lone, late)
    assert_same("unique", lambda row: (row["seq"],), dedupe(3000))
