"""A web server's log with its rotations, and the table that topologies/error_rates.json must make of it."""

import gzip
import random
import shutil
import time
from collections import Counter
from pathlib import Path

# The minute, the path, its requests and its errors.
Row = tuple[str, str, int, int]

FIRST_SECOND = 1_740_992_400
LINES_A_MINUTE = 1000
MOST_DISORDER = 20  # seconds; the example allows 30
GENERATIONS = 60


class AccessLog:
    def __init__(self, path: Path, dice: random.Random) -> None:
        self.path, self.dice = path, dice
        self.lines = 0
        self.requests: Counter[tuple[int, str]] = Counter()
        self.errors: Counter[tuple[int, str]] = Counter()
        path.parent.mkdir()
        path.touch()

    def write(self, count: int, seconds_ahead: int = 0) -> None:
        with self.path.open("a") as log:
            for _ in range(count):
                second = FIRST_SECOND + self.lines * 60 // LINES_A_MINUTE + seconds_ahead
                second -= self.dice.randrange(MOST_DISORDER)
                # The pages come and go, so that state which is kept for a key shows as growth.
                page = f"/page/{self.lines // 200 + self.dice.randrange(20)}"
                status = self.dice.choice([200] * 16 + [304, 404, 500, 502])
                stamp = time.strftime("%d/%b/%Y:%H:%M:%S", time.gmtime(second))
                log.write(f'192.0.2.1 - - [{stamp} +0000] "GET {page} HTTP/1.1" {status} {self.lines} "-" "soak"\n')
                self.requests[second // 60, page] += 1
                self.errors[second // 60, page] += status >= 500
                self.lines += 1

    def rotate(self) -> str:
        """Keeps the newest generation plain, and the others in gzip. Returns the method."""
        older = [Path(f"{self.path}.{number}.gz") for number in range(GENERATIONS, 1, -1)]
        for source, target in zip(older[1:], older, strict=False):
            if source.exists():
                source.replace(target)
        newest = Path(f"{self.path}.1")
        if newest.exists():
            # logrotate compresses a file beside itself, and a script may do so straight to the next number.
            packed = self.dice.choice([Path(f"{newest}.gz"), older[-1]])
            packed.write_bytes(gzip.compress(newest.read_bytes(), compresslevel=1))
            newest.unlink()
            packed.replace(older[-1])
        method = self.dice.choice(["rename", "copytruncate"])
        (shutil.move if method == "rename" else shutil.copyfile)(self.path, newest)
        self.path.write_text("")
        return method

    def finish(self) -> list[Row]:
        """Returns the rows so far, and writes lines that are late enough to close their windows."""
        rows = [
            (time.strftime("%Y-%m-%dT%H:%M:00Z", time.gmtime(minute * 60)), page, count, self.errors[minute, page])
            for (minute, page), count in self.requests.items()
        ]
        self.write(10, seconds_ahead=300)
        return rows
