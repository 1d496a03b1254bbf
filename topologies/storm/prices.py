from typing import Any


def in_euros(row: dict[str, Any]) -> dict[str, Any]:
    return {"customer": row["customer"], "euros": row["cents"] / 100}
