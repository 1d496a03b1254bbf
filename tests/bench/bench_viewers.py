"""What looking inside costs a chain that runs flat out, by the second with and without each viewer."""

import contextlib
import functools
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager

from playwright.sync_api import Browser, sync_playwright

from bench_chain import chain
from harness import Cluster, Run
from measure import Bench, Figures
from paired import compare
from web import fetch, open_response, serve
from workloads import sequence

Viewer = Callable[[], AbstractContextManager[object]]


@contextlib.contextmanager
def command(cluster: Cluster, *words: object, stuck_after: float | None = None) -> Iterator[None]:
    viewer = cluster.start(*words)
    output = viewer.stdout
    assert output is not None and output.readline(), f"{words} showed nothing"
    threading.Thread(target=output.read, daemon=True).start()
    if stuck_after is not None:
        viewer.send_signal(signal.SIGSTOP)
        time.sleep(stuck_after)
    yield
    assert viewer.poll() is None, f"{words} ended"
    viewer.kill()
    viewer.wait()


@contextlib.contextmanager
def filtering(cluster: Cluster) -> Iterator[None]:
    viewer = cluster.start("trace", "test", "--match", "in no message")
    time.sleep(0.1)  # it prints nothing to wait for
    yield
    assert viewer.poll() is None, "the trace ended"
    viewer.kill()
    viewer.wait()


@contextlib.contextmanager
def page_elsewhere(url: str) -> Iterator[None]:
    """The page's requests, without the cost of drawing it."""
    done = threading.Event()

    def poll() -> None:
        while True:
            for view in ("topologies", "status", "events"):
                assert fetch(f"{url}api/{view}?name=test")[0] == 200
            if done.wait(0.5):
                return

    poller = threading.Thread(target=poll)
    poller.start()
    yield
    assert poller.is_alive()
    done.set()
    poller.join()


@contextlib.contextmanager
def page_here(browser: Browser, url: str) -> Iterator[None]:
    with browser.new_page() as page:
        page.goto(url + "#test")
        page.wait_for_selector("#graph .flowing", state="attached")
        time.sleep(0.5)
        yield
    time.sleep(0.3)  # for the browser to put the page away


@contextlib.contextmanager
def stuck_page(url: str) -> Iterator[None]:
    with open_response(f"{url}api/trace?name=test") as stream:
        assert stream.status == 200
        yield
    time.sleep(1)  # the server notices at its next line


def seconds_a_message(run: Run, viewer: Viewer, seconds: float) -> float:
    with viewer():
        first = run.status()
        time.sleep(seconds)
        last = run.status()
    assert last["messages"]["replayed"] == 0
    return float((last["uptime"] - first["uptime"]) / (last["messages"]["acked"] - first["messages"]["acked"]))


def compare_viewers(bench: Bench, cluster: Cluster) -> Figures:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"))
        running = cluster.submit(chain(sequence()))
        url = serve(cluster, "ui")
        trace, tap, fast = ("trace", "test"), ("tap", "test", "relay"), ("--rate", 10_000)
        viewers: dict[str, Viewer] = {
            "no viewer, which shows the noise": contextlib.nullcontext,
            "trace": lambda: command(cluster, *trace),
            "trace, stuck": lambda: command(cluster, *trace, stuck_after=0),
            "trace --match, which reads every message": lambda: filtering(cluster),
            "trace --rate 10000": lambda: command(cluster, *trace, *fast),
            "trace --rate 10000, stuck": lambda: command(cluster, *trace, *fast, stuck_after=1),
            "tap": lambda: command(cluster, *tap),
            "tap --rate 10000": lambda: command(cluster, *tap, *fast),
            "tap --rate 10000, stuck": lambda: command(cluster, *tap, *fast, stuck_after=1),
            "the page, in a browser on another machine": lambda: page_elsewhere(url),
            "the page, in Chromium on this one": lambda: page_here(browser, url),
            "the page, stuck while tracing": lambda: stuck_page(url),
        }

        def trial(viewer: Viewer) -> Callable[[], float]:
            return functools.partial(seconds_a_message, running, viewer, 0.2 if bench.quick else 1)

        rivals = {label: trial(viewer) for label, viewer in viewers.items()}
        compare(bench, "time a message", 1 if bench.quick else 2 * bench.repeats, trial(contextlib.nullcontext), rivals)
        return {"messages/s": 1 / trial(contextlib.nullcontext)()}


def run(bench: Bench) -> None:
    bench.measure("the chain by itself", functools.partial(compare_viewers, bench), repeats=1)
