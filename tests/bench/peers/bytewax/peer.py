"""Word count on Bytewax, two processes with no recovery: peer.py INPUT. Prints seconds, then "WORD COUNT" lines."""

import multiprocessing
import operator
import socket
import sys
import time

import bytewax.operators as op
from bytewax.connectors.files import FileSource
from bytewax.dataflow import Dataflow
from bytewax.testing import TestingSink, cluster_main


def free_address() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def count(addresses: list[str], process: int) -> tuple[float, list[tuple[str, int]]]:
    counts: list[tuple[str, int]] = []
    flow = Dataflow("wordcount")
    lines = op.redistribute("deal", op.input("lines", flow, FileSource(sys.argv[1], batch_size=50_000)))
    # Large batches and reduce_final are faster than count_final, which calls two more functions for each word.
    words = op.flat_map("split", lines, lambda line: [(word, 1) for word in line.split()])
    op.output("out", op.reduce_final("count", words, operator.add), TestingSink(counts))
    began = time.perf_counter()
    cluster_main(flow, addresses, process)
    return time.perf_counter() - began, counts


if __name__ == "__main__":
    cluster = [free_address(), free_address()]
    with multiprocessing.Pool(len(cluster)) as pool:
        shares = pool.starmap(count, [(cluster, process) for process in range(len(cluster))])
    print(max(seconds for seconds, _ in shares))
    sys.stdout.writelines(f"{word} {total}\n" for _, counts in shares for word, total in counts)
