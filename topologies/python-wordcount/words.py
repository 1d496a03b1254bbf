from collections.abc import Iterator

from stormlite import Row


def split(row: Row) -> Iterator[Row]:
    for word in row["line"].split():
        yield {"word": word}
