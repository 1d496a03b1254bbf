"""What the tests of `ui` and `metrics` share."""

import http.client
from typing import Any
from urllib.parse import urlsplit

from harness import Cluster, Json


def serve(cluster: Cluster, *arguments: object, **options: Any) -> str:
    """Starts a command that serves HTTP, and returns the URL that it prints."""
    process = cluster.start(*arguments, **options)
    assert process.stdout is not None and process.stderr is not None
    url: str = process.stdout.readline().strip()
    assert url.startswith("http://127.0.0.1:"), process.stderr.read()
    return url


def open_response(url: str, method: str = "GET", **headers: str) -> http.client.HTTPResponse:
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    connection.request(method, f"{parts.path}?{parts.query}".rstrip("?"), headers=headers)
    return connection.getresponse()


def fetch(url: str, method: str = "GET", **headers: str) -> tuple[int, str]:
    with open_response(url, method, **headers) as response:
        return response.status, response.read().decode()


def numbers_through(bolt: Json, **spout: object) -> Json:
    return {
        "spouts": {"numbers": {"type": "sequence"} | spout},
        "bolts": {"middle": {"inputs": ["numbers"]} | bolt, "sink": {"type": "discard", "inputs": ["middle"]}},
    }
