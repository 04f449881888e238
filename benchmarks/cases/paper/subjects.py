"""Receivers for the four semantic messages in section 4.2 of "Talking to Objects". Every builder is seeded.

The data makes the fair readings of each message agree. One product leads both in orders and in pieces,
one order item leads both in quantity and in value, and the product that is asked about its sales is
only ever sold one piece at a time.
"""

from __future__ import annotations

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta


@dataclass(eq=False)
class Customer:
    name: str
    city: str


@dataclass(eq=False)
class Sale:
    customer: Customer
    day: date
    quantity: int


@dataclass(eq=False)
class Product:
    name: str
    price_cents: int
    sales: list[Sale] = field(default_factory=list, repr=False)


@dataclass(eq=False)
class OrderItem:
    product: Product
    quantity: int


@dataclass(eq=False)
class Order:
    number: int
    customer: Customer
    placed: date
    items: list[OrderItem]


@dataclass(eq=False)
class Shop:
    name: str
    products: list[Product] = field(repr=False)
    customers: list[Customer] = field(repr=False)
    orders: list[Order] = field(default_factory=list, repr=False)

    @property
    def order_items(self) -> list[OrderItem]:
        return [item for order in self.orders for item in order.items]


def shop() -> Shop:
    rng = random.Random(42)
    catalogue = [("Mug", 950, 4), ("Tea Tin", 720, 3), ("Hand Grinder", 4400, 2), ("Kettle", 5900, 5),
                 ("Milk Jug", 1500, 2), ("Descaler", 680, 3), ("Scale", 3200, 1), ("Espresso Beans", 1890, 9),
                 ("Filter Papers", 420, 5), ("Tamper", 2100, 1), ("Cocoa", 640, 3), ("Flask", 2600, 2)]
    products = [Product(name, price) for name, price, _ in catalogue]
    customers = [Customer(name, rng.choice(["Potsdam", "Leipzig", "Bremen", "Ulm"]))
                 for name in "Alice Bob Carla Deniz Emil Frida Gus Hana Ines Jonas Kim Lea".split()]
    result = Shop("Bean & Leaf", products, customers)
    for number, days in enumerate(sorted(rng.choices(range(730), k=600)), 1):
        chosen = dict.fromkeys(rng.choices(products, [weight for *_, weight in catalogue], k=rng.randint(1, 4)))
        items = [OrderItem(product, 1 if product.name == "Kettle" else rng.randint(1, 6)) for product in chosen]
        if number == 377:  # the one bulk purchase
            items = [OrderItem(products[0], 2), OrderItem(products[11], 40)]
        order = Order(number, rng.choice(customers), date(2022, 7, 1) + timedelta(days), items)
        result.orders.append(order)
        for item in items:
            item.product.sales.append(Sale(order.customer, order.placed, item.quantity))
    return result


def order_items() -> list[OrderItem]:
    return [item for order in shop().orders[360:385] for item in order.items]


def product() -> Product:
    return next(product for product in shop().products if product.name == "Kettle")


SUBJECTS: dict[str, Callable[[], object]] = {builder.__name__: builder for builder in (shop, order_items, product)}
