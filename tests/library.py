"""A small lending library for tests to ask about."""

import enum
from dataclasses import dataclass, field
from datetime import date


class Binding(enum.Enum):
    PAPER = 1
    CLOTH = 2


@dataclass(eq=False)
class Reader:
    name: str
    town: str


@dataclass(eq=False)
class Book:
    title: str
    pages: int
    weight_grams: int
    binding: Binding
    bought: date
    borrower: Reader | None = None

    @property
    def is_long(self):
        return self.pages > 300


@dataclass(eq=False)
class Shelf:
    """A shelf. Floor 0 is the cellar."""

    topic: str
    floor: int
    books: list = field(default_factory=list)


class Library:
    def __init__(self):
        self._motto = "Read on"
        self.readers = {"Ann": Reader("Ann", "Bath"), "Bo": Reader("Bo", "York")}
        ann, bo = self.readers.values()
        self.shelves = [
            Shelf("Poetry", 0, [Book("Odes", 90, 200, Binding.PAPER, date(2020, 1, 5), ann)]),
            Shelf(
                "Travel",
                2,
                [
                    Book("Andes", 410, 900, Binding.CLOTH, date(2021, 3, 9), bo),
                    Book("Nile", 250, 400, Binding.PAPER, date(2022, 7, 1)),
                    Book("Gobi", 320, 500, Binding.PAPER, date(2022, 8, 2), bo),
                ],
            ),
        ]
