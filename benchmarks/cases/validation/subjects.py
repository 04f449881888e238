"""Library objects for the validation set. Every builder gives the same data on every call."""

from __future__ import annotations

import ast
import atexit
import email
import email.policy
import functools
import io
import itertools
import json
import logging
import logging.handlers
import os
import random
import shutil
import tempfile
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from email.message import EmailMessage
from pathlib import Path

import pandas as pd

GIVEN = "Adrel Brisa Calum Dessa Emrik Faye Goran Hanne Isko Jorun Kaia Lorne Mirel Noor Osric Petra Runa Sten Tova Ulric".split()
FAMILY = "Ardwick Belmoor Corvane Drell Eskwith Farrant Gildea Harnock Ibsley Jardel Kestrin Lomax Mossop Nethery Orlend Prewitt Rudge Selwick Tarrow Wexham".split()


def _names(rng: random.Random, count: int) -> list[str]:
    return rng.sample([f"{given} {family}" for given in GIVEN for family in FAMILY], count)


@functools.cache
def _scratch() -> Path:
    """Return a temporary folder that is removed when the process that made it exits."""
    folder, owner = Path(tempfile.mkdtemp(prefix="cases-")).resolve(), os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # a forked child must leave its parent's files
            shutil.rmtree(folder, ignore_errors=True)

    return folder


def registrations() -> pd.DataFrame:
    rng = random.Random(31)

    def untidy(text: str) -> str:
        return rng.choices([text, text.lower(), text.upper(), f"{text} ", f" {text}"], [60, 15, 9, 10, 6])[0]

    prices = {"Standard": 420, "Student": 95, "Corporate": 1150, "Speaker": 0}
    employers = ["Halden Labs", "Brightmoor", "Ostrava Tools", "Finch & Pike", "Calloway Data", "Norrwind"]
    workshops = ["Profiling", "Packaging", "Type Hints", "Async IO", "Testing"]
    rows = []
    for number, name in enumerate(_names(rng, 340), 1001):
        ticket = rng.choices(list(prices), [52, 24, 17, 7])[0]
        booked = [title for title, chance in zip(workshops, [0.2, 0.25, 0.15, 0.4, 0.2], strict=True) if rng.random() < chance]
        amount = prices[ticket] + 60 * len(booked) + rng.randrange(0, 4000, 25) / 100
        rows.append({
            "Reg No": f"R-{number}",
            "Full Name": name,
            "Organisation": rng.choices(employers, [9, 4, 5, 3, 6, 2])[0],
            "Country": untidy(rng.choices(["Norway", "Portugal", "Canada", "Kenya", "Japan", "Chile"], [5, 8, 6, 3, 4, 2])[0]),
            "Ticket Type": untidy(ticket),
            "Amount Paid": "pending" if rng.random() < 0.06 else rng.choice([f"${amount:,.2f}", f"${amount:,.2f}", f"{amount:.2f}"]),
            "Workshops": rng.choice(["; ", ";"]).join(booked) or None,
            "Checked in?": rng.choice(["yes", "Yes", "Y"] if rng.random() < 0.78 else ["no", "No", "N"]),
            "Signed up": (date(2025, 1, 6) + timedelta(rng.randrange(130))).strftime("%d/%m/%Y"),
        })
    return pd.DataFrame(rows)


def league() -> dict[str, object]:
    rng = random.Random(52)
    towns = "Aldmouth Birkvale Cresswick Dornholt Eastmarsh Fellgate Greywater Hexley Ironbrook Juniper".split()
    names, teams = iter(_names(rng, 146)), []
    for index, town in enumerate(towns):
        squad = [{"id": 1000 + 20 * index + shirt, "name": next(names), "pos": position, "shirt": shirt,
                  "dob": (date(1988, 1, 1) + timedelta(rng.randrange(6500))).isoformat()}
                 for shirt, position in enumerate(["GK"] * 2 + ["DF"] * 4 + ["MF"] * 4 + ["FW"] * 3, 1)]
        teams.append({"id": 41 + index, "name": f"{town} {rng.choice(['United', 'Rovers', 'Athletic'])}", "coach": next(names),
                      "venue": {"name": f"{town} Park", "seats": rng.randrange(9000, 31000, 50)}, "squad": squad})
    referees, pairs, matches = list(names), list(itertools.permutations(teams, 2)), []
    rng.shuffle(pairs)
    for index, (home, away) in enumerate(pairs):
        score = {"home": rng.choices(range(6), [22, 31, 25, 13, 6, 3])[0], "away": rng.choices(range(5), [33, 35, 20, 9, 3])[0]}
        events = [{"type": "goal", "minute": rng.randint(1, 90), "playerId": rng.choices(team["squad"][2:], [1] * 4 + [3] * 4 + [8] * 3)[0]["id"]}
                  for team, side in [(home, "home"), (away, "away")] for _ in range(score[side])]
        events += [{"type": rng.choices(["yellow", "red"], [9, 1])[0], "minute": rng.randint(1, 90),
                    "playerId": rng.choice(home["squad"] + away["squad"])["id"]} for _ in range(rng.randint(0, 5))]
        matches.append({"id": f"M{index + 1:03}", "date": (date(2024, 8, 10) + timedelta(3 * index)).isoformat(),
                        "homeId": home["id"], "awayId": away["id"], "score": score, "referee": rng.choice(referees),
                        "attendance": int(home["venue"]["seats"] * rng.uniform(0.4, 0.99)),
                        "events": sorted(events, key=lambda event: event["minute"])})
    meta = {"competition": "Northern Shield", "season": "2024/25", "provider": {"name": "Scorewire", "licence": "CC-BY-4.0"}}
    return json.loads(json.dumps({"meta": meta, "data": {"teams": teams, "matches": matches}}))


def project_tree() -> Path:
    rng = random.Random(54)
    root = Path(tempfile.mkdtemp(dir=_scratch())) / "tidepool"
    files: dict[str, str | bytes] = {
        "README.md": "# tidepool\n\nForecasts tides for small harbours.\n",
        "VERSION": "3.8.1",
        "settings.ini": "[server]\nport = 8731\nworkers = 3\n\n[cache]\nttl = 900\n",
        ".gitignore": "logs/\n",
    }
    modules = {"core": "clock harmonic datum station", "formats": "netcdf tabular binary",
               "web": "routes session charts", "web/admin": "users audit"}
    for package, stems in modules.items():
        files[f"src/{package}/__init__.py"] = ""
        for stem in stems.split():
            lines = [f"# TODO: check step {step}" if rng.random() < 0.012 else f"STEP_{step} = {rng.randrange(1000)}"
                     for step in range(rng.randint(15, 140))]
            files[f"src/{package}/{stem}.py"] = "\n".join(lines) + "\n"
            if rng.random() < 0.65:
                files[f"tests/test_{stem}.py"] = f"def test_{stem}():\n    assert True\n"
    for stem in "install usage faq datums changelog".split():
        files[f"docs/{stem}.md"] = f"# {stem}\n" + "Some words.\n" * rng.randint(3, 60)
    for stem in "logo map chart gauge banner harbour moon".split():
        files[f"docs/img/{stem}.{rng.choice(['png', 'jpg'])}"] = rng.randbytes(rng.randrange(2000, 30000))
    for year in (2022, 2023, 2024):
        for station in rng.sample("skarvik lundy porthal mevra ostby tarnes quoy".split(), 5):
            files[f"data/{year}/{station}.csv"] = "hour,level_cm\n" + "".join(
                f"{hour},{rng.randrange(40, 620)}\n" for hour in range(rng.randint(100, 1500)))
    for day in range(1, 10):
        files[f"logs/run-{day:02}.log"] = "".join(
            f"{rng.choices(['INFO', 'WARNING', 'ERROR'], [85, 10, 5])[0]} job {job}\n" for job in range(rng.randint(30, 120)))
    for (name, content), hours in zip(files.items(), rng.sample(range(9000), len(files)), strict=True):
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        changed = (datetime(2024, 1, 1, tzinfo=UTC) + timedelta(hours=hours)).timestamp()
        os.utime(path, (changed, changed))
    (root / "data" / "incoming").mkdir()
    return root


def letter() -> EmailMessage:
    rng = random.Random(34)
    domains = ["harbourworks.example", "quayside.example", "audit.example"]
    people = [f"{name} <{name.lower().replace(' ', '.')}@{rng.choices(domains, [5, 3, 2])[0]}>" for name in _names(rng, 17)]
    message = EmailMessage()
    hops = ["laptop-17.harbourworks.example", "smtp.harbourworks.example", "filter.relay.example", "mx2.quayside.example", "store.quayside.example"]
    times = ["09:41:12", "09:41:20", "09:44:03", "09:44:09"]
    for (source, target), time in reversed(list(zip(itertools.pairwise(hops), times, strict=True))):
        message["Received"] = f"from {source} by {target} with ESMTPS; Tue, 11 Mar 2025 {time} +0100"
    message["From"] = "Maëlle Dunstrow <m.dunstrow@harbourworks.example>"
    message["To"], message["Cc"] = ", ".join(people[:6]), ", ".join(people[6:])
    message["Reply-To"] = "accounts@harbourworks.example"
    message["Subject"] = "Pier 4 repairs: February figures"
    message["Date"] = "Tue, 11 Mar 2025 09:41:07 +0100"
    message["Message-ID"] = "<88213.4@harbourworks.example>"
    message["In-Reply-To"] = "<5520.3@quayside.example>"
    message["References"] = "<5107.1@quayside.example> <88002.2@harbourworks.example> <5520.3@quayside.example>"
    message["X-Mailer"] = "Heron Mail 7.2"
    message["X-Spam-Status"] = "No, score=1.7 required=5.0"
    text = ("Hello all,\n\nThe February costs and the site photos are attached.\n"
            "The plan is at https://files.harbourworks.example/pier4/plan\n"
            "and you can book a visit at https://visits.quayside.example/book\n\nMaëlle\n\n"
            "> Could you send the figures before Friday?\n> The auditors have asked twice.\n> Thanks\n")
    message.set_content(text)
    message.add_alternative("<html><body><pre>" + text.replace(">", "&gt;") + "</pre></body></html>", subtype="html")
    costs = "item,trade,cost\n" + "".join(
        f"{number},{rng.choice(['diving', 'welding', 'timber', 'crane'])},{rng.randrange(80, 4000)}\n" for number in range(1, 61))
    message.add_attachment(costs, subtype="csv", filename="costs-feb.csv")
    for name, kind, size in [("survey.pdf", "application/pdf", 18400), ("north-face.jpg", "image/jpeg", 26150),
                             ("piles.png", "image/png", 9320), ("deck.jpg", "image/jpeg", 14780)]:
        maintype, subtype = kind.split("/")
        message.add_attachment(rng.randbytes(size), maintype=maintype, subtype=subtype, filename=name)
    for index, part in enumerate(part for part in message.walk() if part.is_multipart()):
        part.set_boundary(f"part-{index}")
    return email.message_from_bytes(message.as_bytes(), policy=email.policy.default)


LENDING_SOURCE = '''\
"""Loans and fines for a branch library."""

import csv
import json
import os
import textwrap
from datetime import date, timedelta
from functools import lru_cache

__version__ = "0.14.2"
MAX_RENEWALS = 3
LOAN_DAYS = 21
FINE_PER_DAY = 0.15


class LendingError(Exception):
    """Something the desk must explain to the reader."""


class OnHold(LendingError):
    pass


class LimitReached(LendingError):
    pass


class Loan:
    """One copy in the hands of one reader."""

    def __init__(self, isbn, reader, start):
        self.isbn = isbn
        self.reader = reader
        self.due = start + timedelta(LOAN_DAYS)
        self.renewals = 0

    @property
    def overdue(self):
        return date.today() > self.due

    def fine(self, today):
        """Return what is owed."""
        return round(max(0, (today - self.due).days) * FINE_PER_DAY, 2)


class Desk:
    def __init__(self, branch, limit=12):
        self.branch = branch
        self.limit = limit
        self.loans = {}
        self.holds = {}

    def lend(self, isbn, reader, start, override, note):
        """Hand a copy over."""
        isbn = normalise(isbn)
        if len(self.held_by(reader)) >= self.limit and not override:
            raise LimitReached(reader)
        self.loans[isbn] = Loan(isbn, reader, start)
        audit("lend", note)

    def renew(self, isbn):
        loan = self.loans[normalise(isbn)]
        if self.holds.get(loan.isbn):
            raise OnHold(isbn)
        if loan.renewals >= MAX_RENEWALS:
            raise LimitReached(loan.reader)
        loan.renewals += 1
        loan.due += timedelta(LOAN_DAYS)
        audit("renew", isbn)

    def take_back(self, isbn, today):
        """Close a loan and return its fine."""
        try:
            loan = self.loans.pop(normalise(isbn))
        except KeyError:
            raise LendingError("not on loan") from None
        audit("return", isbn)
        return loan.fine(today)

    def reserve(self, isbn, reader):
        self.holds.setdefault(normalise(isbn), []).append(reader)

    def held_by(self, reader):
        return [loan for loan in self.loans.values() if loan.reader == reader]


@lru_cache(maxsize=512)
def normalise(isbn):
    """Strip the hyphens."""
    return isbn.replace("-", "").upper()


def audit(action, detail):
    print(json.dumps({"action": action, "detail": detail}))


def import_loans(desk, path, encoding="latin-1"):
    """Read the old system's export."""
    skipped = 0
    with open(path, encoding=encoding) as file:
        for row in csv.DictReader(file):
            if not row["isbn"]:
                skipped += 1
                continue
            try:
                start = date.fromisoformat(row["start"])
            except ValueError:
                print("bad date", row)
                skipped += 1
                continue
            desk.lend(row["isbn"], row["reader"], start, True, "import")
    print("skipped", skipped)
    return skipped


async def send_reminders(desk, mailer):
    for loan in desk.loans.values():
        if loan.overdue:
            await mailer.send(loan.reader, f"{loan.isbn} is overdue")


def main():
    desk = Desk(os.environ["BRANCH"])
    import_loans(desk, "loans.csv")
    print(len(desk.loans), "loans")
'''


def syntax_tree() -> ast.Module:
    return ast.parse(LENDING_SOURCE, "lending.py")


def app_logger() -> logging.Logger:
    """Set up the ``parcelhub`` loggers. They are in the global registry, so each call resets the same objects."""
    rng = random.Random(36)
    levels = {"": "INFO", "api": "NOTSET", "api.auth": "DEBUG", "api.tracking": "NOTSET", "db": "ERROR", "db.pool": "NOTSET",
              "db.migrations": "INFO", "billing": "WARNING", "billing.invoices": "NOTSET", "billing.refunds": "DEBUG",
              "courier": "NOTSET", "courier.routes": "NOTSET", "courier.scans": "CRITICAL", "audit": "INFO"}
    loggers = {name: logging.getLogger(f"parcelhub.{name}".rstrip(".")) for name in levels}
    registry = logging.root.manager.loggerDict
    for name in list(registry):
        if name.startswith("parcelhub.") and name.removeprefix("parcelhub.") not in levels:
            del registry[name]
    for name, logger in loggers.items():
        for handler in list(logger.handlers):
            logger.removeHandler(handler)
            handler.close()
        logger.filters.clear()
        logger.setLevel(levels[name])
        logger.disabled, logger.propagate = False, name not in ("", "audit", "db.migrations")
    folder = _scratch()
    recent = logging.handlers.MemoryHandler(500, flushLevel=logging.CRITICAL, flushOnClose=False)
    for owner, name, level, handler in [
        ("", "console", "WARNING", logging.StreamHandler(io.StringIO())),
        ("", "main_file", "INFO", logging.handlers.RotatingFileHandler(folder / "hub.log", maxBytes=5 * 2**20, backupCount=9, delay=True)),
        ("", "recent", "DEBUG", recent),
        ("audit", "trail", "INFO", logging.handlers.TimedRotatingFileHandler(folder / "trail.log", "midnight", backupCount=90, delay=True)),
        ("billing", "ledger", "ERROR", logging.FileHandler(folder / "money.log", delay=True)),
        ("db.migrations", "schema", "INFO", logging.FileHandler(folder / "schema.log", delay=True)),
    ]:
        handler.name = name
        handler.setLevel(level)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s", "%d.%m.%Y %H:%M"))
        loggers[owner].addHandler(handler)
    sources = ["api", "api.auth", "api.tracking", "db.pool", "billing.invoices", "billing.refunds", "courier.routes"]
    for index in range(240):
        logger = loggers[rng.choices(sources, [5, 12, 7, 2, 3, 3, 4])[0]]
        level = max(logger.getEffectiveLevel(), rng.choices([10, 20, 30, 40], [30, 45, 17, 8])[0])
        text = rng.choice(["request %d timed out", "request %d was refused"]) if level >= 30 else "request %d handled"
        record = logger.makeRecord(logger.name, level, "hub.py", rng.randint(10, 400), text, (7000 + index,), None)
        record.created, record.msecs = 1_741_600_000.0 + 13 * index, 0.0
        recent.buffer.append(record)
    return loggers[""]


SUBJECTS: dict[str, Callable[[], object]] = {
    builder.__name__: builder
    for builder in (registrations, league, project_tree, letter, syntax_tree, app_logger)
}
