"""Classes and jobs for the sandbox's tests. A worker imports this module, so it imports little itself."""

import enum
import functools
import os
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path

from semobj.config import Settings
from semobj.errors import CannotAnswer, EvaluationError
from semobj.sandbox.isolation import run_isolated
from semobj.sandbox.program import run_program


def evaluate(obj, code, isolation=None, *, timeout=60, live=True, masked=False, **more):
    settings = Settings(isolation=isolation, timeout=timeout)
    job = functools.partial(run_program, code)
    return run_isolated(job, {"obj": obj, **more}, settings, live=live, masked=masked).value


class Shelf(enum.Enum):
    TOP = 1
    LOW = 2


@dataclass(eq=False)
class Book:
    title: str
    pages: int
    shelf: Shelf = Shelf.TOP
    tags: list = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Loan:
    book: Book
    due: date


class Library:
    def __init__(self):
        self.books = [Book("Dune", 600, tags=["sand"]), Book("Emma", 400, Shelf.LOW), Book("Ulysses", 700)]
        self.loans = (Loan(self.books[1], date(2024, 5, 1)),)
        self.by_reader = defaultdict(list, ada=[self.books[1]])
        self.stock = {"Dune": 2, "Emma": 0}
        self.fee = Decimal("0.50")
        self._visits = 0
        self.__founded = 1901

    @property
    def visits(self):
        self._visits += 1
        return self._visits

    def export(self, path):
        Path(path).write_text("exported")


class Tally:
    """Takes its lock for every reading."""

    def __init__(self):
        self.lock = threading.Lock()
        self.counts = [1, 2]

    def total(self):
        with self.lock:
            return sum(self.counts)


class Scratch:
    """Deletes its file when it is dropped."""

    def __init__(self, path):
        self.path = path

    def __del__(self):
        os.remove(self.path)


class Wrapper:
    def __init__(self, target):
        self._target = target

    def __getattr__(self, name):
        return getattr(self._target, name)


class Named:
    """Is hashed by a field, and sits in its friends' sets."""

    def __init__(self, name):
        self.friends = set()
        self.name = name

    def __hash__(self):
        return hash(self.name)


class Node:
    def __init__(self, following=None):
        self.following = following


class Slotted:
    __slots__ = ("left", "right")


class ShelfError(Exception):
    def __init__(self, shelf, *, width):
        super().__init__(f"shelf {shelf} is full")
        self.width = width


def decline(variables):
    raise CannotAnswer("no such data")


def fail(variables):
    return variables["missing"]


def collect(found, variables):
    found.append(len(variables["obj"]))
    return found


def run_all(programs, variables):
    return [run_program(code, variables).value for code in programs]


def try_all(programs, variables):
    errors = []
    for code, obj, folder in zip(programs, variables["subjects"], variables["folders"], strict=True):
        try:
            run_program(code, {"obj": obj, "folder": folder})
        except EvaluationError as error:
            errors.append(str(error))
    return errors
