"""Word count on Bytewax, with one worker and no recovery: peer.py INPUT. Prints seconds, then "WORD COUNT" lines."""

import operator
import sys
import time

import bytewax.operators as op
from bytewax.connectors.files import FileSource
from bytewax.dataflow import Dataflow
from bytewax.testing import TestingSink, run_main

counts: list[tuple[str, int]] = []
flow = Dataflow("wordcount")
lines = op.input("lines", flow, FileSource(sys.argv[1], batch_size=50_000))
# Large batches and reduce_final are faster than count_final, which calls two more functions for each word.
words = op.flat_map("split", lines, lambda line: [(word, 1) for word in line.split()])
op.output("out", op.reduce_final("count", words, operator.add), TestingSink(counts))

began = time.perf_counter()
run_main(flow)
print(time.perf_counter() - began)
sys.stdout.writelines(f"{word} {count}\n" for word, count in counts)
