import random
import time

from stormlite import Row

COUNTRIES = ["BR", "DE", "IN", "JP", "KE"]


def lookup(row: Row) -> Row:
    """Stands in for a call to a slow and unreliable service."""
    time.sleep(0.05)
    if random.random() < 0.02:
        raise ConnectionError("the service is busy")
    return {"n": row["n"], "country": COUNTRIES[row["n"] % len(COUNTRIES)]}
