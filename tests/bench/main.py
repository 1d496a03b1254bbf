"""Runs the benchmarks: every bench_TOPIC.py beside this file, or the topics named."""

import argparse
import importlib
import json
import sys
import traceback
from pathlib import Path

import chart
from measure import Bench

TOPICS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    parser.add_argument("--quick", action="store_true", help="small inputs, once each: a check, not a measurement")
    parser.add_argument("--repeats", type=int, help="trials for each median (default: 5)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every sample to FILE")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the topic peers, as SVG or PNG")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"no topic {', '.join(unknown)}; there are {', '.join(TOPICS)}")

    bench = Bench(arguments.quick, arguments.repeats or (1 if arguments.quick else 5))
    failed = []
    for bench.topic in arguments.topics or TOPICS:
        module = importlib.import_module(f"bench_{bench.topic}")
        if getattr(module, "ONLY_BY_NAME", False) and not arguments.topics:
            continue
        summary = (module.__doc__ or "").partition("\n")[0]
        print(f"{bench.topic}: {summary}", flush=True)
        try:
            module.run(bench)
        except Exception:
            traceback.print_exc()
            failed.append(bench.topic)
    if arguments.json:
        arguments.json.write_text(json.dumps(bench.results, indent=1) + "\n")
    if arguments.chart:
        chart.draw(bench.results, arguments.chart)
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
