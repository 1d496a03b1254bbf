"""What the tests of `ui` and `metrics` share."""

import http.client
from urllib.parse import urlsplit


def serve(cluster, *arguments, **options):
    """Starts a command that serves HTTP, and returns the URL that it prints."""
    process = cluster.start(*arguments, **options)
    url = process.stdout.readline().strip()
    assert url.startswith("http://127.0.0.1:"), process.stderr.read()
    return url


def open_response(url, method="GET", **headers):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc, timeout=60)
    connection.request(method, f"{parts.path}?{parts.query}".rstrip("?"), headers=headers)
    return connection.getresponse()


def fetch(url, method="GET", **headers):
    with open_response(url, method, **headers) as response:
        return response.status, response.read().decode()


def numbers_through(bolt, **spout):
    return {
        "spouts": {"numbers": {"type": "sequence"} | spout},
        "bolts": {"middle": {"inputs": ["numbers"]} | bolt, "sink": {"type": "discard", "inputs": ["middle"]}},
    }
