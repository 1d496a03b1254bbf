"""The SDK as a user's unit tests see it, with no cluster."""

import asyncio
import subprocess
import sys

import pytest

from harness import ROOT

SDK = ROOT / "runtime/sdk/python"
sys.path.append(str(SDK))

import stormlite  # noqa: E402
from stormlite import Bolt, KeyedBolt, Message, Reject, Retry, Spout  # noqa: E402
from stormlite.testing import BoltTester, SpoutTester  # noqa: E402


def test_a_function_has_each_outcome():
    def invert(row):
        if row["n"] == 1:
            raise Reject("one")
        if row["n"] == 2:
            raise Retry(1.5)
        return {"inverse": stormlite.task().conf["of"] / row["n"]}

    bolt = BoltTester(invert, ["inverse"], conf={"of": 8})
    assert bolt.send(*({"n": n} for n in (0, 1, 2, 4))) == [{"inverse": 2.0}]
    assert (bolt.acked, bolt.rejected, bolt.retried) == ([{"n": 4}], [({"n": 1}, "one")], [({"n": 2}, 1.5)])
    ((row, error),) = bolt.failed
    assert row == {"n": 0} and error.startswith("ZeroDivisionError") and "in invert" in error


def test_a_row_that_does_not_fit_raises():
    with pytest.raises(ValueError, match="declares"):
        BoltTester(lambda row: row, ["word"]).send({"line": ""})
    with pytest.raises(TypeError, match="64 bits"):
        BoltTester(lambda row: (2**64,), ["n"]).send({})


def test_an_async_class_holds_rows_until_a_tick():
    class Later(Bolt):
        async def process(self, row):
            await asyncio.sleep(0.001)
            self.last = self.hold()

        def tick(self):
            self.emit({"n": 1}, "late", anchors=[self.last])
            self.ack(self.last)

    bolt = BoltTester(Later, {"default": [], "late": ["n"]})
    bolt.send({"n": 1})
    assert (bolt.held, bolt.acked) == ([{"n": 1}], [])
    bolt.tick()
    assert (bolt.held, bolt.acked, bolt.emitted["late"]) == ([], [{"n": 1}], [{"n": 1}])
    with pytest.raises(AssertionError, match="already"):
        bolt.tick()


def test_a_batch_gets_a_verdict_for_each_row():
    class Halve(Bolt):
        def process_batch(self, rows):
            return [ValueError("odd") if row["n"] % 2 else (row["n"] // 2,) for row in rows][:3]

    bolt = BoltTester(Halve, ["n"])
    assert bolt.send({"n": 2}, {"n": 3}, {"n": 4}) == [{"n": 1}, {"n": 2}]
    assert (bolt.acked, bolt.failed) == ([{"n": 2}, {"n": 4}], [({"n": 3}, "ValueError: odd")])
    assert bolt.send(*[{"n": 0}] * 4) == []
    assert "must return as many results" in bolt.failed[-1][1]


def test_only_managed_state_survives_a_restart():
    class Count(KeyedBolt):
        unmanaged = 0

        def process(self, row, state):
            self.unmanaged += 1
            state["n"] = state.get("n", 0) + 1

        def finish(self, key, state):
            return key["word"], state["n"], self.unmanaged

    bolt = BoltTester(Count, ["word", "n", "unmanaged"], by=["word"])
    bolt.send({"word": "a"}, {"word": "b"})
    bolt.restart()
    bolt.send({"word": "a"})
    assert [tuple(row.values()) for row in bolt.finish()] == [("a", 2, 1), ("b", 1, 1)]
    bolt.restart()
    assert bolt.finish() == []


def test_a_state_is_shown_even_if_no_row_could_hold_it():
    class Odd(KeyedBolt):
        def process(self, row, state):
            state.update({"list": (1, "é"), "big": 2**70, 3: {4}, "lone": "\ud800"})

    bolt = BoltTester(Odd)
    bolt.send({})
    assert bolt._host.on_show(bolt._tag(0)) == {"list": [1, "é"], "big": str(2**70), "3": "{4}", "lone": "'\\ud800'"}


def test_a_spout_goes_on_from_its_position_and_hears_verdicts():
    heard = []

    class Numbers(Spout):
        def read(self, position):
            for n in range(position or 0, 3):
                yield Message({"n": n}, id=("n", n), position=n + 1)

        def ack(self, id):
            heard.append(id)

    spout = SpoutTester(Numbers, ["n"])
    assert spout.read(2) == [{"n": 0}, {"n": 1}]
    spout.restart()
    assert spout.read() == [{"n": 2}]
    spout.ack(spout.ids[1])
    assert heard == [("n", 1)]


def test_pip_installs_it_with_its_types(tmp_path):
    install = ["install", "--quiet", "--no-index", "--no-build-isolation", "--target", tmp_path / "site", SDK]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    subprocess.run([sys.executable, "-c", "import stormlite.testing"], cwd=tmp_path / "site", check=True)
    assert (tmp_path / "site/stormlite/py.typed").exists()
