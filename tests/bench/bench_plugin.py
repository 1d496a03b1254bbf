"""Word count with the source of the built-in split built as a plugin, beside the built-in."""

import subprocess
from functools import partial

from bench_wordcount import time_word_count
from harness import BINARY, ROOT, Json
from measure import Bench


def plugin(target: str) -> Json:
    """Builds one of the test plugins, and returns the options of a component that loads it."""
    folder = BINARY.parent / "bench-plugin"
    options = ["-GNinja", f"-Dstormlite_DIR={BINARY.parent}", "-DCMAKE_CXX_FLAGS=-O2"]
    subprocess.check_output(["cmake", "-S", str(ROOT / "tests/cluster/plugins"), "-B", str(folder), *options])
    subprocess.check_output(["cmake", "--build", str(folder), "--target", target])
    return {"type": "plugin", "library": str(folder / f"lib{target}.so")}


def run(bench: Bench) -> None:
    bench.race("split", {"plugin": partial(time_word_count, words=plugin("split")), "built-in": time_word_count})
