"""More objects to develop on, most of them from libraries. Every builder is seeded."""

import argparse
import ast
import configparser
import dataclasses
import datetime
import email
import email.policy
import io
import logging
import logging.handlers
import random
import zipfile
from email.message import EmailMessage

import pandas as pd


def repairs():
    rng = random.Random(1)
    towns = ["Leeds", "leeds", "LEEDS ", "York", " york", "Hull", "Bath", "bath"]
    rows = [
        {
            "Ticket No": f"R-{1000 + number}",
            "Town": rng.choice(towns),
            "Device": rng.choice(["phone", "phone", "laptop", "tablet", "console"]),
            "Quoted Price": rng.choice([f"£{rng.randint(20, 1400):,}.{rng.choice(['00', '50'])}"] * 9 + ["n/a"]),
            "Booked": (datetime.date(2025, 1, 1) + datetime.timedelta(rng.randrange(365))).strftime("%d/%m/%Y"),
            "Fixed?": rng.choice(["yes", "Yes", "Y", "no", "No", "N"]),
            "tech_hrs": round(rng.uniform(0.2, 6), 2),
            "Notes": rng.choice(["Cracked screen", "water damage, no power", "SCREEN flickers", None, "battery"]),
        }
        for number in range(420)
    ]
    rows[77]["tech_hrs"], rows[301]["Quoted Price"] = 11.5, "£2,150.00"
    return pd.DataFrame(rows)


def playlist():
    rng = random.Random(2)
    bands = ["Low Tide", "The Marrows", "Velvet Ox", "Quiet Engine", "Nine Herons"]
    words = ["Glass", "North", "Ember", "Static", "Harbor", "Paper", "Echo", "Salt", "Iron", "Moth"]
    items = [
        {
            "added_at": f"2025-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}T{rng.randint(0, 23):02}:15:00Z",
            "added_by": {"id": rng.choice(["mira", "mira", "tom_k", "jun"])},
            "track": {
                "name": f"{words[number % 10]} {words[number // 10]}",
                "duration_ms": rng.randint(120_000, 420_000),
                "explicit": rng.random() < 0.2,
                "popularity": (number * 37) % 97,
                "artists": [{"name": name} for name in rng.sample(bands, rng.choice([1, 1, 2]))],
                "album": {"name": f"{rng.choice(words)} Sessions", "release_date": f"{rng.randint(1995, 2024)}-03-01"},
                **({"preview_url": f"https://example.org/{number}"} if rng.random() < 0.7 else {}),
            },
        }
        for number in range(90)
    ]
    return {"name": "Night drive", "followers": {"total": 312}, "public": False, "tracks": {"items": items, "next": None}}


def invitation():
    mail = EmailMessage()
    mail["From"] = "Club Office <office@rowing.example.org>"
    mail["To"] = "crew-a@example.org, Coach <coach@example.org>, crew-b@example.org"
    mail["Cc"] = "treasurer@example.org"
    mail["Subject"] = "Regatta entries"
    mail["Date"] = "Tue, 04 Mar 2025 09:30:00 +0100"
    mail["X-Mailer"] = "Postie 4.1"
    mail.set_content("Entries close on Friday.\nBring your licence.\n")
    mail.add_alternative("<p>Entries close on Friday.</p>", subtype="html")
    mail.add_attachment(b"%PDF" * 900, maintype="application", subtype="pdf", filename="rules.pdf")
    mail.add_attachment(b"\x89PNG" * 2500, maintype="image", subtype="png", filename="course.png")
    mail.add_attachment("boat,seats\nswift,4\n", subtype="csv", filename="boats.csv")
    for number, part in enumerate(part for part in mail.walk() if part.is_multipart()):
        part.set_boundary(f"part{number}")
    return email.message_from_bytes(bytes(mail), policy=email.policy.default)


def syntax_tree():
    return ast.parse('''"""Stock levels."""
import csv
import os.path
from collections import Counter

REORDER_AT = 12

class Shelf:
    """One shelf."""
    def __init__(self, code):
        self.code = code
        self.items = Counter()

    @property
    def full(self):
        return sum(self.items.values()) > 40

    def put(self, item, count=1):
        """Add to the shelf."""
        if count < 0:
            raise ValueError(count)
        self.items[item] += count

class ColdShelf(Shelf):
    pass

def load(path, delimiter, strict, encoding):
    shelves = {}
    if not os.path.exists(path):
        print("missing", path)
        return shelves
    try:
        for row in csv.reader(open(path, encoding=encoding), delimiter=delimiter):
            shelves.setdefault(row[0], Shelf(row[0])).put(row[1], int(row[2]))
    except IndexError:
        print("short row")
    return shelves

def report(shelves):
    """Print what is low."""
    for shelf in shelves.values():
        print(shelf.code)
''')


def loggers():
    top = logging.getLogger("kiln")
    top.handlers.clear()
    top.setLevel(logging.INFO)
    top.propagate = False
    console = logging.StreamHandler(io.StringIO())
    console.setLevel(logging.WARNING)
    console.setFormatter(logging.Formatter("%(levelname)s %(message)s"))
    rotating = logging.handlers.RotatingFileHandler("/var/log/kiln.log", maxBytes=2**21, backupCount=6, delay=True)
    top.addHandler(console)
    top.addHandler(rotating)
    for name, level in (("sensors", logging.DEBUG), ("sensors.oven", 0), ("billing", logging.ERROR), ("web", 0)):
        top.getChild(name).setLevel(level)
    return top


def archive():
    rng = random.Random(3)
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as out:
        out.comment = b"site backup"
        for number in range(45):
            name = f"{rng.choice(['img', 'css', 'posts', 'posts'])}/f{number}.{rng.choice(['md', 'md', 'png', 'css'])}"
            out.writestr(zipfile.ZipInfo(name, (2024, number % 12 + 1, number % 27 + 1, 8, 0, 0)), "x" * rng.randrange(9000))
    return zipfile.ZipFile(stream)


def settings():
    parser = configparser.ConfigParser()
    parser.read_string(
        "[DEFAULT]\nretries = 3\n[web]\nhost = 0.0.0.0\nport = 8443\nworkers = 4\ndebug = no\n"
        "[database]\nhost = db.internal\nport = 5432\nretries = 9\n[mail]\nrelay = smtp.internal\n"
    )
    return parser


def tool_options():
    parser = argparse.ArgumentParser(prog="thumbs", description="Make thumbnails.")
    parser.add_argument("images", nargs="+")
    parser.add_argument("-w", "--width", type=int, default=320, help="pixels across")
    parser.add_argument("--format", choices=["jpeg", "webp"], default="webp")
    parser.add_argument("-o", "--out", required=True, help="where to write")
    parser.add_argument("--sharpen", type=float, default=0.4)
    return parser


@dataclasses.dataclass(eq=False)
class Vet:
    name: str
    speciality: str


@dataclasses.dataclass(eq=False)
class Pet:
    name: str
    kind: str
    owner: str
    weight_g: int
    visits: list = dataclasses.field(default_factory=list, repr=False)


@dataclasses.dataclass(eq=False)
class Visit:
    pet: Pet
    vet: Vet
    day: datetime.date
    fee_pence: int
    paid: bool
    treatments: list


class Surgery:
    def __init__(self):
        rng = random.Random(4)
        self.town = "Alderby"
        self.vets = [Vet(f"Dr {name}", rng.choice(["surgery", "dental", "general"])) for name in ("Oke", "Lund", "Basu", "Wren")]
        kinds = ["dog", "dog", "cat", "rabbit", "parrot"]
        self.pets = [Pet(f"{rng.choice(['Bo', 'Mi', 'Ta', 'Ru'])}{n}", rng.choice(kinds), f"Owner {rng.randrange(40)}", rng.randint(300, 40000)) for n in range(110)]
        self.diary = []
        for _ in range(330):
            day = datetime.date(2024, 1, 1) + datetime.timedelta(rng.randrange(700))
            treatments = rng.sample(["jab", "x-ray", "stitches", "scaling", "worming"], rng.randint(1, 3))
            visit = Visit(rng.choice(self.pets), rng.choice(self.vets), day, rng.randint(2000, 60000), rng.random() < 0.85, treatments)
            visit.pet.visits.append(visit)
            self.diary.append(visit)


SUBJECTS = {
    "repairs": repairs,
    "playlist": playlist,
    "invitation": invitation,
    "syntax_tree": syntax_tree,
    "loggers": loggers,
    "archive": archive,
    "settings": settings,
    "tool_options": tool_options,
    "surgery": Surgery,
}
