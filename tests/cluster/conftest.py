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
