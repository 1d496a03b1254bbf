"""The `sqlite` and `postgres` sinks, against the real databases."""

import contextlib
import json
import sqlite3
from pathlib import Path

import pytest

from harness import wait_until
from records import from_rows
from workloads import pipeline, sequence

pytest_plugins = ["postgres"]
pytestmark = pytest.mark.xdist_group("postgres")


class Sqlite:
    def __init__(self, path):
        self.path = path

    def connect(self):
        return contextlib.closing(sqlite3.connect(self.path, isolation_level=None, timeout=60))

    def execute(self, sql):
        with self.connect() as connection:
            connection.executescript(sql)

    def query(self, sql):
        with self.connect() as connection:
            return connection.execute(sql).fetchall()

    def count(self, table):
        return self.query(f"SELECT count(*) FROM {table}")[0][0]


@pytest.fixture
def sqlite(cluster):
    return Sqlite(cluster.folder / "out.db")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)


def sink(database, **options):
    if isinstance(database, Sqlite):
        return {"type": "sqlite", "path": str(database.path), "table": "t"} | options
    return {"type": "postgres", "url": database.url, "table": "t"} | options


def until_more_rows(database, more=200):
    goal = database.count("t") + more
    wait_until(lambda: database.count("t") >= goal, "more rows")


def until_obstacle(run, text):
    run.until(lambda status: text in json.dumps(status), f"status to say {text}")


def assert_each_number_once(database, rejected=()):
    numbers = sorted([n for (n,) in database.query("SELECT n FROM t")] + list(rejected))
    assert numbers
    assert numbers == list(range(len(numbers)))


def test_values_and_names_stay_as_they_are(cluster, database):
    texts = ["'); DROP TABLE t; --", "a\tb\nc\rd\\e", "\\N", "\\.", "", "00123", "é☃", None]
    rows = [{"i": i, 'Odd "name"; --': text, "big": 2**63 - 1 - i, "x": i / 10} for i, text in enumerate(texts)]
    cluster.run(from_rows(cluster, rows, out=sink(database, table='My "table"')))
    assert database.query('SELECT * FROM "My ""table""" ORDER BY i') == [tuple(row.values()) for row in rows]


def test_the_last_tuple_of_each_key_wins(cluster, database):
    rows = [{"a": i % 7, "b": f"k{i % 3}", "i": i} for i in range(3000)]
    parallelism = 1 if isinstance(database, Sqlite) else 2
    for part in (rows[:2000], [*rows[2000:], {"a": None, "b": "k", "i": 0}]):
        topology = from_rows(cluster, part, out=sink(database, key=["a", "b"], parallelism=parallelism))
        run = cluster.run(topology, expect=3 if part[-1]["a"] is None else 0)
    assert database.query("SELECT a, b, i FROM t ORDER BY i") == [tuple(row.values()) for row in rows[-21:]]
    [letter] = run.dead_letters()
    assert '"a" is null' in letter["error"]


@pytest.mark.parametrize("key", [None, ["id"]])
def test_a_refused_row_is_one_dead_letter(cluster, database, key):
    database.execute("CREATE TABLE t (id integer PRIMARY KEY, size integer NOT NULL CHECK (size >= 0), x float)")
    rows = [{"id": i, "size": i, "x": 2**60} for i in range(2000)]
    bad = {0: {"size": -1}, 700: {"size": None}, 701: {"id": "seven"}, 702: {"x": 2**53 + 1}}
    bad |= {900: {"x": str(2**53 + 1)}, 1999: {"size": -1}}
    for i, change in bad.items():
        rows[i] |= change
    run = cluster.run(from_rows(cluster, rows, out=sink(database, key=key)), expect=3)
    assert database.query("SELECT id FROM t ORDER BY id") == [(i,) for i in range(2000) if i not in bad]
    letters = run.dead_letters()
    found = [(Path(letter["place"]).name, letter["record"]) for letter in letters]
    assert sorted(found) == sorted((f"in.jsonl:{i + 1}", rows[i]) for i in bad)


def test_kills_neither_lose_nor_repeat_a_row_or_a_dead_letter(cluster, database):
    database.execute("CREATE TABLE t (n bigint CHECK (n % 500 <> 7), payload text)")
    topology = pipeline(sequence(rate=10_000), out=sink(database))
    run = cluster.submit(topology)
    for task in ("out:0", "source:0", "out:0", "acker:0", "out:0"):
        until_more_rows(database)
        run.kill(task)
    run.kill_supervisor(workers_too=True)
    cluster.submit(topology)
    until_more_rows(database)
    run.stop()
    assert_each_number_once(database, [letter["record"]["n"] for letter in run.dead_letters()])


@pytest.mark.parametrize(
    ("table", "key", "cause"),
    [("t (n bigint)", None, "payload"), ("t (n bigint, payload text)", ["n"], "ON CONFLICT")],
)
def test_a_table_that_does_not_fit_fails_submit(cluster, database, table, key, cause):
    database.execute(f"CREATE TABLE {table}")
    assert cause in cluster.cli("submit", pipeline(sequence(5), out=sink(database, key=key)), expect=1).stderr


def test_unknown_fields_are_mistakes(cluster, sqlite):
    topology = pipeline(sequence(5), out=sink(sqlite, key=["id"], columns={"size": "integer"}))
    mistakes = cluster.cli("validate", topology, expect=2).stderr
    assert '"id"' in mistakes
    assert '"size"' in mistakes


@pytest.mark.parametrize("action", ["ROLLBACK", "FAIL"])
def test_a_sqlite_trigger_takes_no_other_row_with_it(cluster, sqlite, action):
    sqlite.execute(f"""CREATE TABLE t (n, payload);
        CREATE TRIGGER picky BEFORE INSERT ON t WHEN new.n % 400 = 5 BEGIN SELECT RAISE({action}, 'no'); END""")
    run = cluster.run(pipeline(sequence(1000), out=sink(sqlite)), expect=3)
    assert sqlite.query("SELECT n FROM t") == [(n,) for n in range(1000) if n % 400 != 5]
    assert [letter["error"] for letter in run.dead_letters()] == ["no"] * 3


@pytest.mark.parametrize("kind", ["integer", "bigint", "numeric", "decimal(30)"])
def test_sqlite_rounds_no_integer_given_as_text(cluster, sqlite, kind):
    good = [-(2**63), 2**53 + 1, 2**63 - 1]
    bad = ["89014103211118510720", "89014103211118510721", str(2**63), f" {-(2**63) - 1} ", f"{2**53 + 3}.0"]
    rows = [{"a": str(a), "b": bad[0]} for a in good + bad]
    run = cluster.run(from_rows(cluster, rows, out=sink(sqlite, key=["a"], columns={"a": kind})), expect=3)
    assert sqlite.query("SELECT a, b FROM t ORDER BY a") == [(a, bad[0]) for a in good]
    assert ["would be rounded" in letter["error"] for letter in run.dead_letters()] == [True] * len(bad)


@pytest.mark.parametrize("values", [["{}", "{bad", "{}"], ["{bad"]])
def test_a_value_that_a_sqlite_expression_cannot_take_is_a_dead_letter(cluster, sqlite, values):
    sqlite.execute("CREATE TABLE t (v, g AS (json_extract(v, '$.a')) STORED)")
    run = cluster.run(from_rows(cluster, [{"v": v} for v in values], out=sink(sqlite)), expect=3)
    assert sqlite.count("t") == len(values) - 1
    assert [letter["error"] for letter in run.dead_letters()] == ["malformed JSON"]


def postgres_trigger(body):
    return f"""CREATE TABLE t (v text);
        CREATE FUNCTION f() RETURNS trigger AS $$ BEGIN {body}; RETURN new; END $$ LANGUAGE plpgsql;
        CREATE TRIGGER picky BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()"""


@pytest.mark.parametrize(
    ("table", "values"),
    [
        ("CREATE TABLE t (v tsquery)", ["a", "a b &", "c"]),
        ("CREATE TABLE t (v regclass)", ["nope"]),
        (postgres_trigger("RAISE EXCEPTION 'no' USING errcode = 'U0001'"), ["a"]),
        (postgres_trigger("EXECUTE format('SELECT FROM %I', new.v)"), ["nope", "t", "t"]),
    ],
    ids=["tsquery", "regclass", "raise", "query"],
)
def test_a_row_that_postgres_refuses_under_any_code_is_a_dead_letter(cluster, postgres, table, values):
    postgres.execute(table)
    run = cluster.run(from_rows(cluster, [{"v": v} for v in values], out=sink(postgres)), expect=3)
    assert postgres.count("t") == len(values) - 1
    assert len(run.dead_letters()) == 1


def test_a_table_that_takes_no_row_fails_the_run_until_it_is_mended(cluster, database):
    if isinstance(database, Sqlite):
        database.execute("CREATE TABLE t (v); CREATE TRIGGER picky BEFORE INSERT ON t BEGIN SELECT json('{'); END")
        cause, mend = "malformed JSON", "DROP TRIGGER picky"
    else:
        database.execute(postgres_trigger("PERFORM FROM audit"))
        cause, mend = '"audit" does not exist', "CREATE TABLE audit ()"
    topology = from_rows(cluster, [{"v": v} for v in "abc"], out=sink(database))
    assert cause in cluster.run(topology, expect=1).stderr
    database.execute(mend)
    cluster.run(topology)
    assert database.count("t") == 3


def test_sqlite_waits_for_a_lock(cluster, sqlite):
    run = cluster.submit(pipeline(sequence(rate=2000), out=sink(sqlite)))
    until_more_rows(sqlite)
    with sqlite.connect() as other:
        other.execute("BEGIN IMMEDIATE")
        until_obstacle(run, "database is locked")
    until_more_rows(sqlite)
    run.stop()
    assert_each_number_once(sqlite)


def test_text_that_is_not_utf8_is_kept_or_refused(cluster, sqlite, postgres):
    lines = [b"good", b"caf\xe9", b"nul\x00", b"\\x41"]
    cluster.write("in", b"\n".join(lines))
    topology = pipeline({"type": "file", "path": "in"}, lite=sink(sqlite))
    topology["bolts"]["text"] = sink(postgres, inputs=["source"])
    topology["bolts"]["raw"] = sink(postgres, inputs=["source"], table="raw", columns={"line": "bytea"})
    run = cluster.run(topology, expect=3)
    assert sqlite.query("SELECT line FROM t") == [("good",), (b"caf\xe9",), ("nul\x00",), ("\\x41",)]
    assert postgres.query("SELECT encode(line, 'hex') FROM raw") == [(line.hex(),) for line in lines]
    assert postgres.query("SELECT line FROM t") == [("good",), ("\\x41",)]
    assert ["invalid byte sequence" in letter["error"] for letter in run.dead_letters()] == [True, True]


def test_postgres_columns_get_types_that_fit(cluster, postgres):
    postgres.execute("CREATE SCHEMA sales")
    row = {"n": 1, "ok": True, "tags": {"a": ["\\\n"]}, "day": "2024-02-29", "note": None}
    for given in (row, row | {"n": 1.5}):
        cluster.run(from_rows(cluster, [given], out=sink(postgres, table="sales.t", columns={"day": "date"})))
    assert postgres.query("SELECT n, ok, tags, day + 1, note FROM sales.t") == [
        (n, True, row["tags"], "2024-03-01", None) for n in (1, 1.5)
    ]


def test_empty_csv_cells_are_null_where_postgres_has_no_empty_value(cluster, postgres):
    postgres.execute("CREATE TABLE t (id int UNIQUE, total numeric, day date, ref uuid, note text)")
    cluster.write("in.csv", "ID,total,day,ref,note\n1,,,,\n,2.5,,,no key\n")
    source = {"type": "file", "path": "in.csv", "format": "csv"}
    refusal = cluster.run(pipeline(source, out=sink(postgres)), expect=1).stderr
    assert '"ID" does not exist' in refusal
    assert "letter case" in refusal
    source["outputs"] = ["id", "total", "day", "ref", "note"]
    run = cluster.run(pipeline(source, out=sink(postgres, key=["id"])), expect=3)
    assert postgres.query("SELECT * FROM t") == [(1, None, None, None, "")]
    assert [letter["place"] for letter in run.dead_letters()] == ["in.csv:3"]


def test_postgres_down_is_back_pressure_and_rows_arrive_once(cluster, postgres):
    postgres.stop()
    run = cluster.submit(pipeline(sequence(rate=5000), out=sink(postgres, parallelism=3)))
    for _ in range(2):
        until_obstacle(run, "Connection refused")
        postgres.start()
        until_more_rows(postgres)
        postgres.stop()
    until_obstacle(run, "Connection refused")
    run.kill_supervisor()
    postgres.start()
    cluster.submit(pipeline(sequence(rate=5000), out=sink(postgres, parallelism=2)))
    until_more_rows(postgres, 2000)
    run.stop()
    assert_each_number_once(postgres)
    assert not run.dead_letters()


def test_a_stop_waits_for_the_sink_that_works_but_not_for_the_one_that_is_down(cluster, postgres, sqlite):
    # With this timeout, a stop that waited for the server would outlast the test's patience.
    topology = pipeline(sequence(), {"message_timeout": "1h"}, out=sink(postgres))
    topology["bolts"]["copy"] = sink(sqlite, inputs=["source"])
    postgres.stop()
    run = cluster.submit(topology)
    until_obstacle(run, "Connection refused")
    messages = run.stop()["messages"]
    assert messages["emitted"] == messages["acked"] == sqlite.count("t")
    assert "unpublished output is kept" in run.events("notice")[0]["text"]
    postgres.start()
    cluster.submit(topology).stop()
    assert postgres.count("t") == sqlite.count("t")
    assert_each_number_once(postgres)


def test_a_finite_input_gives_up_on_postgres_and_resumes(cluster, postgres):
    topology = pipeline(sequence(1000), {"give_up_after": "500ms"}, out=sink(postgres))
    postgres.stop()
    assert "Connection refused" in cluster.run(topology, expect=1).stderr
    postgres.start()
    cluster.run(topology)
    assert postgres.count("t") == 1000
    assert_each_number_once(postgres)


@pytest.mark.parametrize(
    ("password", "cause"),
    [("wrong-hunter2", "password authentication failed"), ("a@hunter2", "malformed"), ("hunter2%zz", "malformed")],
)
def test_a_bad_password_fails_submit_and_is_not_shown(cluster, postgres, password, cause):
    topology = pipeline(sequence(5), out=sink(postgres, url=postgres.url.replace(postgres.password, password)))
    stderr = cluster.cli("submit", topology, expect=1).stderr
    assert cause in stderr
    assert "hunter2" not in stderr
    assert not [path for path in cluster.home.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]
