"""json, regex, filter, map and route."""

import pytest

from records import errors_of, jsonl_spout, through, values_in


def lines(cluster, text):
    cluster.write("in.txt", text)
    return {"type": "file", "path": "in.txt"}


@pytest.mark.quick
def test_json_takes_nested_fields_and_rejects_each_bad_record_alone(cluster):
    text = (
        b'{"id": 9223372036854775807, "user": {"name": "Zo\\u00eb", "tags": ["a", "b"]}}\n'
        b"\n"
        b'{"user": {"name": "no id"}}\n'
        b'{"id": 9223372036854775808, "user": {"name": "huge"}}\n'
        b'{"id": 3, "user": {"name": "\xff"}}\n'
        b'{"id": 4, "user": {"name": "cut"}\n'
        b'{"user": {"name": null}, "id": 5.5, "other": 123456789012345678901234567890}\n'
    )
    bolt = {"type": "json", "outputs": {"id": "id", "name": "user.name", "tag": "user.tags.1"}, "optional": ["tag"]}
    run = cluster.run(through(lines(cluster, text), bolt), expect=3)
    assert cluster.rows("bolt.jsonl") == [
        {"id": 2**63 - 1, "name": "Zoë", "tag": "b"},
        {"id": 5.5, "name": None, "tag": None},
    ]
    causes = ['"id" holds an integer beyond', "a bracket", "not UTF-8", 'the field "id" is missing']
    assert all(cause in error for cause, error in zip(causes, errors_of(run), strict=True))


def test_json_parses_a_chosen_field_and_keeps_others(cluster):
    spout = jsonl_spout(cluster, [{"offset": 7, "value": '{"a": [1]}'}, {"offset": 8, "value": 12}])
    run = cluster.run(through(spout, {"type": "json", "outputs": ["a"], "keep": ["offset"]}), expect=3)
    assert cluster.rows("bolt.jsonl") == [{"a": [1], "offset": 7}]
    assert 'the field "value" is 12, which is not text' in errors_of(run)[0]


def test_regex_types_its_groups(cluster):
    pattern = r"(?P<name>\w+) took (?P<took>\S+)s(?: x(?P<times>\S+))?"
    bolt = {"type": "regex", "pattern": pattern, "types": {"took": "number", "times": "integer"}}
    text = "007 took 1.5s x3\nb took -s\nc took 1s x1.5\nnothing\n"
    run = cluster.run(through(lines(cluster, text), bolt), expect=3)
    assert values_in(cluster) == [("007", 1.5, 3), ("b", None, None)]
    unmatched, mistyped = errors_of(run)
    assert '"nothing", which does not match' in unmatched
    assert 'the field "times" is "1.5"' in mistyped


def test_the_preset_reads_access_logs_as_servers_write_them(cluster):
    at = "03/Mar/2025:09:00:02 +0100"
    text = (
        f'::1 - ann [{at}] "GET /a?b=1 HTTP/2.0" 200 12 "http://r/" "Bot \\"x\\" 1"\n'
        f'10.0.0.1 - - [{at}] "HEAD / HTTP/1.0" 304 -\n'
        f'site.example:443 10.0.0.2 - - [{at}] "GET /v HTTP/1.1" 500 0 "-" "-" 0.003\n'
        f'10.0.0.3 - - [{at}] "\\x16\\x03\\x01" 400 157 "-" "-"\n'
        "not a log line\n"
    )
    cluster.run(through(lines(cluster, text), {"type": "regex", "preset": "apache"}, "unmatched"))
    assert values_in(cluster) == [
        ("::1", "ann", at, "GET", "/a", "b=1", "HTTP/2.0", 200, 12, "http://r/", 'Bot \\"x\\" 1'),
        ("10.0.0.1", "-", at, "HEAD", "/", None, "HTTP/1.0", 304, None, None, None),
        ("10.0.0.2", "-", at, "GET", "/v", None, "HTTP/1.1", 500, 0, "-", "-"),
        ("10.0.0.3", "-", at, None, None, None, None, 400, 157, "-", "-"),
    ]
    assert values_in(cluster, "bolt.unmatched") == [("not a log line",)]


def test_filter_compares_the_numbers_of_a_csv_file(cluster):
    cluster.write("in.csv", "status,zip\n99,00123\n404,00124\n1000,00125\nn/a,00126\n")
    spout = {"type": "file", "path": "in.csv", "format": "csv"}
    run = cluster.run(through(spout, {"type": "filter", "where": "status >= 400"}), expect=3)
    assert values_in(cluster) == [("404", "00124"), ("1000", "00125")]
    assert '`status >= 400` fails where status is "n/a"' in errors_of(run)[0]


def test_map_adds_replaces_and_drops_fields(cluster):
    spout = jsonl_spout(cluster, [{"id": 2**62 + 1, "bytes": 1536, "secret": "x", "user": {"b": None, "a": 1}}])
    sets = {"kb": "bytes / 1024", "id": "id + 2", "who": "user"}
    cluster.run(through(spout, {"type": "map", "set": sets, "outputs": ["kb", "id", "who", "bytes"]}))
    assert values_in(cluster) == [(1.5, 2**62 + 3, {"b": None, "a": 1}, 1536)]


def test_route_sends_to_every_stream_that_matches(cluster):
    spout = jsonl_spout(cluster, [{"n": n} for n in range(1, 7)])
    cluster.run(through(spout, {"type": "route", "routes": {"even": "n % 2 == 0", "big": "n > 4"}}, "even", "big"))
    assert values_in(cluster, "bolt.even") == [(2,), (4,), (6,)]
    assert values_in(cluster, "bolt.big") == [(5,), (6,)]
    assert values_in(cluster) == [(1,), (3,)]


def test_validate_reports_the_mistakes_of_every_bolt(cluster):
    mistakes = {
        'no field "stauts"; the fields are: status, ts': {"type": "filter", "where": "stauts > 1"},
        "write == in place of =": {"type": "route", "routes": {"a": "status = 1"}},
        'no field "os"': {"type": "map", "set": {"x": "os.getenv('HOME')"}},
        "(?P<name>...)": {"type": "regex", "pattern": "(?<a>.)"},
        'no field "b"': {"type": "json", "outputs": ["a"], "optional": ["b"]},
        'no field "size"': {"type": "aggregate", "aggregates": {"total": "sum(size)"}},
        '"mode(status)": write count()': {"type": "aggregate", "aggregates": {"usual": "mode(status)"}},
        'no field "when"': {"type": "dedupe", "by": ["status"], "time": "when", "within": "1s"},
        'write a unit, like "60s"': {"type": "window", "time": "ts", "size": 60},
        '"slide" is more than "size"': {"type": "window", "size": "1s", "slide": "2s"},
        'needs either "size"': {"type": "window"},
        "is not a time zone": {"type": "window", "size": "1s", "time": "ts", "time_zone": "Europe/Atlantis"},
        'no field "host"': {"type": "window", "by": ["host"], "size": "0s"},
        "has no year": {"type": "window", "size": "1s", "time": "ts", "time_format": "%b %e %H:%M:%S"},
        "write p0.95(ts)": {"type": "aggregate", "aggregates": {"slow": "percentile(ts, 0.95)"}},
        "write distinct(ts)": {"type": "aggregate", "aggregates": {"times": "COUNT(DISTINCT ts)"}},
        '"ts * 2" is not the bare name': {"type": "aggregate", "aggregates": {"total": "sum(ts * 2)"}},
        "exactly two inputs": {"type": "join", "by": ["status"], "within": "1s"},
    }
    bolts = {f"b{i}": bolt | {"inputs": ["source"]} for i, bolt in enumerate(mistakes.values())}
    topology = {"spouts": {"source": jsonl_spout(cluster, [{"status": 1, "ts": 1}])}, "bolts": bolts}
    report = cluster.cli("validate", topology, expect=2).stderr
    assert [words for words in mistakes if words not in report] == [], report
