"""Objects of an application's own classes, and one database."""

import enum
import random
import sqlite3
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

FIRST = "Arlo Bea Cato Dara Emil Fern Gus Hana Ivo Juno Kit Lena".split()
LAST = "Ash Brook Cole Dune Eves Frost Gale Holt".split()


def names(rng, count):
    return rng.sample([f"{first} {last}" for first in FIRST for last in LAST], count)


@dataclass(eq=False)
class Room:
    number: int
    kind: str
    nightly_rate: int
    sea_view: bool


@dataclass(eq=False)
class Guest:
    name: str
    country: str


@dataclass(eq=False)
class Booking:
    ref: str
    guest: Guest
    room: Room
    arrival: date
    nights: int
    channel: str
    cancelled: bool


class Hotel:
    def __init__(self):
        rng = random.Random(1)
        self.name, self._checkout_hour = "The Gannet", 11
        self.rooms = [
            Room(100 * (1 + n // 8) + n % 8, rng.choice(["single", "double", "suite"]), rate, n % 3 == 0)
            for n, rate in enumerate(rng.sample(range(60, 300), 24))
        ]
        guests = [Guest(name, rng.choice(["NO", "NO", "NO", "DE", "FR", "US"])) for name in names(rng, 70)]
        self.bookings = [
            Booking(
                f"B{4000 + n}",
                rng.choice(guests),
                rng.choice(self.rooms),
                date(2023, 1, 1) + timedelta(rng.randrange(700)),
                19 if n == 77 else rng.randint(1, 9),
                rng.choice(["web", "web", "phone", "agency"]),
                rng.random() < 0.15,
            )
            for n in range(500)
        ]


@dataclass(eq=False)
class Player:
    name: str
    position: str
    born: date
    team: "Team" = field(repr=False)


@dataclass(eq=False)
class Team:
    name: str
    ground: str
    squad: list = field(default_factory=list, repr=False)


@dataclass(eq=False)
class Goal:
    scorer: Player
    minute: int
    penalty: bool


@dataclass(eq=False)
class Match:
    home: Team
    away: Team
    attendance: int
    goals: list = field(default_factory=list, repr=False)


class League:
    def __init__(self):
        rng = random.Random(2)
        self.season = "2023/24"
        towns = "Alder Birch Cedar Elm Hazel Rowan".split()
        self.teams = {town: Team(town, f"{LAST[n]} Park") for n, town in enumerate(towns)}
        teams, ages = list(self.teams.values()), rng.sample(range(6000), 84)
        for n, name in enumerate(names(rng, 84)):
            role = rng.choice(["keeper", "defender", "defender", "midfielder", "forward"])
            teams[n % 6].squad.append(Player(name, role, date(1988, 1, 1) + timedelta(ages[n]), teams[n % 6]))
        self.matches = [Match(a, b, rng.randrange(300, 9000)) for a in teams for b in teams if a is not b]
        for match in self.matches:
            for _ in range(rng.randrange(7)):
                scorer = rng.choice(match.home.squad[:4] + match.away.squad[:3])
                match.goals.append(Goal(scorer, rng.randint(1, 90), rng.random() < 0.2))


class State(enum.Enum):
    QUEUED = 1
    PRINTING = 2
    DONE = 3
    JAMMED = 4


class Job:
    def __init__(self, rng, number, owners):
        self.id, self.owner = number, rng.choice(owners)
        self.pages, self.copies = (640 if number == 55 else rng.randint(1, 80)), rng.choice([1, 1, 2, 5])
        self.colour, self.state = rng.random() < 0.3, rng.choices(list(State), [3, 1, 12, 1])[0]
        self.submitted = datetime(2024, 5, 1) + timedelta(minutes=rng.randrange(40_000))


class Printer:
    def __init__(self, label, floor, toner):
        self.label, self.floor, self.toner_pct, self.jobs = label, floor, toner, []


class Spooler:
    def __init__(self):
        rng = random.Random(3)
        self._host, self._max_queue = "print01.example.org", 250
        labels = "atrium legal studio post lab".split()
        self._printers = [Printer(one, n % 3, rng.randrange(3, 99)) for n, one in enumerate(labels)]
        owners = [name.split()[0].lower() + name.split()[1][0].lower() for name in names(rng, 14)]
        for number in range(400):
            rng.choice(self._printers).jobs.append(Job(rng, number, owners))


@dataclass(eq=False)
class Ingredient:
    name: str
    kcal_per_100g: int
    vegan: bool


@dataclass(eq=False)
class Portion:
    ingredient: Ingredient
    grams: int


@dataclass(eq=False)
class Dish:
    title: str
    course: str
    prep_minutes: int
    serves: int
    portions: list = field(repr=False)
    ratings: list = field(repr=False)


class Cookbook:
    def __init__(self):
        rng = random.Random(4)
        self.author = "Hana Frost"
        plants = "flour rice leek tomato lentil garlic apple sugar oats basil".split()
        self.pantry = [
            Ingredient(name, kcal, name in plants)
            for name, kcal in zip([*plants, "egg", "butter", "cod"], rng.sample(range(15, 700), 13), strict=True)
        ]
        styles = [(a, b) for a in "Winter Quick Sunday Rustic Green".split() for b in "Pie Stew Bake Bowl".split()]
        self.dishes = [
            Dish(
                " ".join(style),
                rng.choice(["starter", "main", "main", "dessert"]),
                minutes,
                rng.choice([2, 4, 6]),
                [Portion(one, rng.randrange(10, 400)) for one in rng.sample(self.pantry, rng.randint(2, 6))],
                [rng.randint(1, 5) for _ in range(rng.randint(3, 15))],
            )
            for style, minutes in zip(styles, rng.sample(range(5, 150), 20), strict=True)
        ]


@dataclass(eq=False)
class Entry:
    day: date
    cents: int
    payee: str
    category: str | None


@dataclass(eq=False)
class Account:
    """Money that leaves the account is negative."""

    iban: str
    holder: str
    overdraft_limit: int
    entries: list = field(repr=False)

    @property
    def balance(self):
        return sum(entry.cents for entry in self.entries)


class Bank:
    def __init__(self):
        rng = random.Random(5)
        self.sort_code = "20-44-71"
        payees = {"Corner Shop": "food", "Bakehouse": "food", "City Rail": "travel", "Lettings Ltd": "rent", "Cash": None}

        def entry():
            day = date(2024, 1, 1) + timedelta(rng.randrange(360))
            if rng.random() < 0.12:
                return Entry(day, rng.randrange(20_000, 50_000), "Payroll", "salary")
            payee = rng.choice(list(payees))
            return Entry(day, -rng.randrange(100, 9000), payee, payees[payee])

        self.accounts = {
            f"XX{700 + n}": Account(f"XX{700 + n}", name, rng.choice([0, 500, 2000]), [entry() for _ in range(rng.randint(10, 90))])
            for n, name in enumerate(names(rng, 15))
        }


def cinema():
    rng, db = random.Random(6), sqlite3.connect(":memory:")
    db.executescript("""
        CREATE TABLE film (id INTEGER PRIMARY KEY, title TEXT, genre TEXT, runtime_min INTEGER, year INTEGER);
        CREATE TABLE screen (id INTEGER PRIMARY KEY, name TEXT, seats INTEGER);
        CREATE TABLE showing (id INTEGER PRIMARY KEY, film_id INTEGER REFERENCES film,
            screen_id INTEGER REFERENCES screen, starts TEXT, sold INTEGER, price REAL);
    """)
    titles = [f"{a} {b}" for a in "Silent Last Paper Iron Hollow".split() for b in "Tide Orbit Garden Mile".split()]
    for title, minutes in zip(titles, rng.sample(range(80, 180), 20), strict=True):
        row = title, rng.choice(["drama", "comedy", "horror"]), minutes, rng.randint(2015, 2024)
        db.execute("INSERT INTO film VALUES (NULL, ?, ?, ?, ?)", row)
    db.executemany("INSERT INTO screen VALUES (NULL, ?, ?)", [("Grand", 300), ("Studio", 90), ("Loft", 60)])
    for _ in range(600):
        starts = datetime(2024, 1, 1, 12) + timedelta(days=rng.randrange(180), hours=rng.randrange(10))
        row = rng.randint(1, 18), rng.randint(1, 3), str(starts), rng.randint(0, 60), rng.choice([7.5, 9, 12.5])
        db.execute("INSERT INTO showing VALUES (NULL, ?, ?, ?, ?, ?)", row)
    db.commit()
    return db


SUBJECTS = {
    "hotel": Hotel,
    "league": League,
    "spooler": Spooler,
    "cookbook": Cookbook,
    "bank": Bank,
    "cinema": cinema,
}
