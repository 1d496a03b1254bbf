"""`validate`, `components`, and the rule on includes. The loader's own cases are in tests/unit/topology."""

import json
import re
import subprocess

import jsonschema
import pytest

from harness import ROOT
from workloads import pipeline, sequence, word_count


def labels(cluster, topology):
    rows = cluster.cli("validate", topology).stdout.splitlines()
    return {row.split()[0]: found[0] for row in rows if (found := re.search("exact|at (least|most) once", row))}


@pytest.mark.quick
def test_each_bolt_is_labelled(cluster):
    topology = word_count({"path": str(cluster.write("in.txt", "a"))})
    topology["bolts"]["screen"] = {"type": "stdout", "inputs": ["counts"]}
    assert labels(cluster, topology) == {
        "words": "at least once",
        "counts": "exact",
        "out": "exact",
        "screen": "at least once",
    }
    assert set(labels(cluster, topology | {"settings": {"ackers": 0}}).values()) == {"at most once"}


def test_nothing_behind_a_spout_that_may_repeat_is_exact(cluster):
    spout = {"type": "shell", "command": ["true"], "outputs": ["n"]}
    topology = pipeline(spout, copy={"type": "identity"}, out={"type": "file", "path": "out"})
    assert re.search(r"out .* at least once +source: what it sends again", cluster.cli("validate", topology).stdout)


@pytest.mark.parametrize(
    "bolt",
    [{"type": "identity"}, {"type": "filter", "where": "n > 1"}, {"type": "dedupe", "by": ["n"], "within": "1m"}],
)
def test_a_bolt_that_passes_tuples_on_refuses_unlike_inputs(cluster, bolt):
    topology = pipeline(sequence(1), narrow={"type": "map", "outputs": ["n"], "set": {"n": "n"}})
    topology["bolts"]["both"] = bolt | {"inputs": ["source", "narrow"]}
    assert "its inputs need the same fields" in cluster.cli("validate", topology, expect=2).stderr


def test_mistakes_go_to_stderr_with_their_places_and_no_secret(cluster):
    cluster.write(
        "t.json",
        '{"name": "t", "spouts": {"s": {"type": "sequence", "limit": "${env:TOKEN}"}},\n'
        ' "bolts": {"b": {"type": "spilt", "inputs": ["s"]}}}',
    )
    result = cluster.cli("validate", "t.json", expect=2, env=cluster.env | {"TOKEN": "hunter2"})
    assert re.findall(r"t\.json:\d+:\d+", result.stderr) == ["t.json:1:61", "t.json:2:26"]
    assert 'did you mean "split"?' in result.stderr
    assert "hunter2" not in result.stderr and result.stdout == ""


def test_components_lists_types_and_options(cluster):
    assert re.search(r"^split +bolt", cluster.cli("components").stdout, re.MULTILINE)
    both = cluster.cli("components", "file").stdout
    assert "file spout" in both and "file bolt" in both and "if_exists" in both
    assert 'did you mean "split"?' in cluster.cli("components", "splti", expect=2).stderr


def test_the_reference_page_is_current(cluster):
    page = (ROOT / "docs/components.md").read_text()
    assert cluster.cli("components", "--markdown").stdout == page, "stormlite components --markdown >docs/components.md"


def test_the_schema_takes_the_examples_and_refuses_mistakes(cluster):
    schema = json.loads(cluster.cli("components", "--schema").stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    examples = [text for path in (ROOT / "topologies").rglob("*.json") if '"spouts"' in (text := path.read_text())]
    assert examples
    for text in examples:
        validator.validate(json.loads(re.sub(r'("(?:\\.|[^"\\])*")|//.*', lambda found: found[1] or "", text)))
    validator.validate({"params": {"numbers": sequence()}, "spouts": {"source": "${numbers}"}})
    for wrong in (
        {"spouts": {}},
        pipeline(sequence(), out={"type": "discard", "inputs": []}),
        pipeline({"type": "sequins"}),
        pipeline(sequence(limt=1)),
        pipeline(sequence(), out={"type": "file"}),
        pipeline(sequence(), out={"type": "discard", "inputs": [{"from": "source", "grouping": "any"}]}),
        pipeline(sequence(), {"message_timeout": 30}),
    ):
        assert not validator.is_valid(wrong)


@pytest.mark.parametrize(("header", "status"), [("runtime/sdk/bolt.hpp", 0), ("net/link.hpp", 1)])
def test_an_include_from_an_unlinked_folder_fails_the_build(tmp_path, header, status):
    (tmp_path / "a.cpp").write_text(f'#include "{header}"\n')
    check = ["cmake", f"-DFOLDER={tmp_path}", "-DFORBIDDEN=cmd|net", "-P", ROOT / "scripts/check_includes.cmake"]
    assert subprocess.run(check, capture_output=True).returncode == status
