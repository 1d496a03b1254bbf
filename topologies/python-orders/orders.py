from __future__ import annotations

import random
from collections.abc import Iterator

import stormlite
from stormlite import KeyedBolt, Message, Row, Spout, State

PRICES = {"apple": 40, "bread": 250, "cheese": 620, "dates": 310}


class Orders(Spout):
    """Makes up orders. The lines of one order are one message, so they count together or not at all."""

    def read(self, position: int | None) -> Iterator[Message]:
        for number in range(position or 0, int(stormlite.task().conf["count"])):
            dice = random.Random(number)
            customer = f"customer-{dice.randrange(20)}"
            items = dice.sample(sorted(PRICES), dice.randint(1, 3))
            lines = [{"customer": customer, "item": item, "cents": PRICES[item]} for item in items]
            yield Message(*lines, id=number, position=number + 1)

    def fail(self, id: int) -> None:
        print(f"order {id} is a dead letter")


class Totals(KeyedBolt):
    def process(self, row: Row, state: State) -> None:
        state["cents"] = state.get("cents", 0) + row["cents"]
        state.setdefault("items", set()).add(row["item"])

    def finish(self, key: Row, state: State) -> Row:
        return key | {"cents": state["cents"], "items": sorted(state["items"])}
