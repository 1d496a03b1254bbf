"""Splits each line into words. pystorm anchors the words to their line, and acks it."""

from pystorm import Bolt, Tuple  # type: ignore[import-untyped]


class Split(Bolt):  # type: ignore[misc]
    def process(self, tup: Tuple) -> None:
        for word in tup.values.line.split():
            self.emit([word])


if __name__ == "__main__":
    Split().run()
