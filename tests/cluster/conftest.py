from collections import Counter

import pytest

pytest.register_assert_rewrite("harness", "workloads")

from harness import Cluster  # noqa: E402


@pytest.fixture
def cluster(tmp_path):
    """A folder and a STORMLITE_HOME for one test. The test fails if it leaves orphans."""
    cluster = Cluster(tmp_path)
    yield cluster
    # pytest shows this only if the test has failed.
    for pattern in ("*/events.jsonl", "*/logs.jsonl", "*/status.json"):
        for path in cluster.home.glob(pattern):
            print(f"--- {path}\n{path.read_text(errors='replace')[-4000:]}")
    cluster.close()


def pytest_assertrepr_compare(op, left, right):
    """Says what was lost or repeated, which a diff of thousands of rows hides."""
    if op != "==" or not (isinstance(left, list) and isinstance(right, list)) or max(len(left), len(right)) < 100:
        return None
    got, expected = Counter(map(repr, left)), Counter(map(repr, right))
    first = next((at for at, (a, b) in enumerate(zip(left, right, strict=False)) if a != b), min(len(left), len(right)))
    return [
        f"{len(left)} items == {len(right)} items, first unlike at {first}",
        *(
            f"{items.total()} {what}: {', '.join(list(items)[:10])[:500]}"
            for what, items in (("missing", expected - got), ("extra", got - expected))
        ),
    ]
