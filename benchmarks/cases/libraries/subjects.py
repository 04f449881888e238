"""Library objects as programmers meet them: frames, JSON, paths, mail, syntax trees, loggers."""

from __future__ import annotations

import ast
import atexit
import csv
import email
import email.policy
import io
import json
import logging
import logging.handlers
import os
import random
import shutil
import tempfile
from datetime import UTC, date, datetime, timedelta
from email.message import EmailMessage, Message
from pathlib import Path
from typing import Any

import pandas as pd

FIRST = ("Ada", "Bram", "Cleo", "Dev", "Edda", "Finn", "Gita", "Hugo", "Ines", "Jory", "Kaia")
LAST = ("Arden", "Bakker", "Costa", "Dunne", "Eze", "Falk", "Grady", "Holm", "Iqbal", "Joly")


def _folder() -> Path:
    folder = Path(tempfile.mkdtemp(prefix="libraries-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


def _untidy(rng: random.Random, text: str) -> str:
    return rng.choice([text, text, text, text.lower(), text.upper(), f"{text} ", f" {text}"])


def _export(rows: list[dict[str, object]]) -> pd.DataFrame:
    file = io.StringIO()
    writer = csv.DictWriter(file, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return pd.read_csv(io.StringIO(file.getvalue()))


def clinic() -> pd.DataFrame:
    """A year of visits, exported from a veterinary practice's booking system."""
    rng = random.Random(11)
    grams = {
        "Dog": (4000, 48000),
        "Cat": (2500, 7500),
        "Rabbit": (700, 2600),
        "Guinea pig": (600, 1200),
    }
    pence = {
        "consult": 4250,
        "vaccination": 5800,
        "x-ray": 18500,
        "bloods": 9675,
        "dental": 34000,
        "surgery": 98000,
    }
    rows: list[dict[str, object]] = []
    for number in range(640):
        species = rng.choices(list(grams), [9, 7, 2, 1])[0]
        weight = rng.randrange(*grams[species], 10)
        work = ["consult", *rng.sample(list(pence)[1:], rng.choice([0, 1, 1, 2]))]
        rng.shuffle(work)
        fee = sum(pence[item] for item in work) + rng.randrange(0, 6000, 5)
        day = date(2024, 1, 2) + timedelta(days=number * 360 // 640)
        rows.append(
            {
                "Visit No": f"V-{2400 + number}",
                "Visit Date": f"{day:%d/%m/%Y}",
                "Client": f"{rng.choice(LAST)}, {rng.choice(FIRST)}",
                "Patient": rng.choice(["Biscuit", "Moss", "Pickle", "Juno", "Otto", "Nell"]),
                "Species": _untidy(rng, species),
                "Weight ": f"{weight} g" if weight < 1000 else f"{weight / 1000:g} kg",
                "Procedures": rng.choice(["; ", ";"]).join(work),
                "Seen By": rng.choice(["Dr Okafor", "Dr Lindqvist", "Dr Marsh", "Dr Tanaka"]),
                "Fee (inc VAT)": f"£{fee / 100:,.2f}",
                "Insured?": rng.choice(["Y", "yes", "Yes", "N", "no", "No", "N"]),
                "Notes": rng.choice(["", "", "", "nervous", "recheck 2 wks", "call w/ results"]),
            }
        )
    return _export(rows)


def race() -> pd.DataFrame:
    """The results of a half marathon, exported by the timing company."""
    rng = random.Random(23)
    clubs = ["Fell Foxes", "Canal Striders", "Tarn AC", "Old Mill Harriers", "Quay Runners"]
    names = [f"{last.upper()} {first}" for last in LAST for first in FIRST]
    names += [f"{a.upper()}-{b.upper()} {c}" for a in LAST[:5] for b in LAST[5:] for c in FIRST]
    rng.shuffle(names)
    times = rng.sample(range(4300, 9900), len(names))
    rows: list[dict[str, object]] = []
    for bib, (name, net) in enumerate(zip(names, times, strict=True), 101):
        status = rng.choices(["", "DNF", "DNS"], [90, 6, 4])[0]
        split = divmod(int(net * rng.uniform(0.44, 0.49)), 60)
        rows.append(
            {
                "Bib #": bib,
                "Athlete": name,
                "Cat.": rng.choice("MF") + rng.choice(["SEN", "SEN", "40", "50", "60"]),
                "Club/Team": _untidy(rng, rng.choice(clubs)) if rng.random() < 0.7 else "",
                "Nat": rng.choices(["GBR", "IRL", "NED", "FRA", "NOR"], [12, 3, 2, 2, 1])[0],
                "10K Split": "--" if status == "DNS" else "{}:{:02}".format(*split),
                "Gun Time": status or str(timedelta(seconds=net + rng.randrange(2, 200))),
                "Chip Time": status or str(timedelta(seconds=net)),
            }
        )
    return _export(rows)


def capture() -> dict[str, Any]:
    """An HTTP archive (HAR) of one page load, saved from a browser's network panel."""
    rng = random.Random(37)
    kinds = [
        ("static.example.org/js/chunk-{}.js", "application/javascript"),
        ("static.example.org/css/part-{}.css", "text/css"),
        ("img.example.net/covers/{}.webp", "image/webp"),
        ("img.example.net/icons/{}.png", "image/png"),
        ("api.example.org/v2/titles/{}?lang=en", "application/json; charset=utf-8"),
        ("metrics.example.com/collect?event={}", "text/plain"),
    ]
    start = datetime(2025, 3, 4, 9, 15, tzinfo=UTC)
    entries = []
    for number in range(96):
        url, mime = rng.choice(kinds) if number else ("www.example.org/catalogue", "text/html")
        status = rng.choices([200, 304, 404, 503], [80, 9, 7, 4])[0] if number else 200
        size = rng.randrange(300, 180_000) if status == 200 else 0
        timings = {
            "dns": rng.choice([-1, -1, -1, round(rng.uniform(2, 40), 2)]),
            "send": round(rng.uniform(0.1, 2), 2),
            "wait": round(rng.lognormvariate(4, 0.9), 2),
            "receive": round(size / 4000, 2),
        }
        headers = {"Content-Type": mime, "Server": "nginx" if number else "Caddy"}
        if url.startswith(("static", "img")):
            headers["X-Cache"] = rng.choice(["HIT", "HIT", "MISS"])
        if url.startswith("img"):
            headers = {name.lower(): value for name, value in headers.items()}
        entries.append(
            {
                "pageref": "page_1",
                "startedDateTime": (start + timedelta(milliseconds=number * 35)).isoformat(),
                "time": round(sum(max(part, 0) for part in timings.values()), 2),
                "request": {
                    "method": "POST" if url.startswith("metrics") else "GET",
                    "url": f"https://{url.format(1000 + number)}",
                    "headers": [{"name": "Accept-Language", "value": "en-GB,en;q=0.8"}],
                },
                "response": {
                    "status": status,
                    "headers": [{"name": name, "value": value} for name, value in headers.items()],
                    "content": {"size": size, "mimeType": mime},
                    "bodySize": size,
                },
                "cache": {},
                "timings": timings,
            }
        )
    page = {
        "id": "page_1",
        "startedDateTime": start.isoformat(),
        "title": "Town Library Catalogue",
        "pageTimings": {"onContentLoad": 1284, "onLoad": 3912},
    }
    log = {
        "version": "1.2",
        "creator": {"name": "DevTools", "version": "4.1"},
        "browser": {"name": "Firefox", "version": "135.0.1"},
        "pages": [page],
        "entries": entries,
    }
    return json.loads(json.dumps({"log": log}))


def lockfile() -> dict[str, Any]:
    """The ``package-lock.json`` of a small web application."""
    rng = random.Random(41)
    heads = ["tiny", "fast", "deep", "safe", "micro", "lazy", "@quill/core", "@quill/dom"]
    tails = ["glob", "merge", "queue", "color", "parse", "emit", "path", "diff", "cache"]
    names = [f"{head}-{tail}" for head in heads for tail in tails]
    rng.shuffle(names)
    versions = {n: f"{rng.randrange(13)}.{rng.randrange(20)}.{rng.randrange(9)}" for n in names}
    licences = ["MIT", "ISC", "Apache-2.0", "BSD-3-Clause", "GPL-3.0-only"]

    def entry(name: str, version: str) -> dict[str, Any]:
        return {
            "version": version,
            "resolved": f"https://registry.example.org/{name}/-/{version}.tgz",
            "integrity": f"sha512-{rng.getrandbits(160):040x}",
            "license": rng.choices(licences, [12, 4, 3, 2, 1])[0],
        }

    def ranges(wanted: list[str]) -> dict[str, str]:
        return {name: f"^{versions[name]}" for name in sorted(wanted)}

    packages: dict[str, Any] = {}
    needs: dict[str, list[str]] = {}
    for index, name in enumerate(names):
        later = names[max(index + 1, 14) :]
        needs[name] = rng.sample(later, min(len(later), rng.choice([0, 1, 2, 2, 3])))
        package = packages[f"node_modules/{name}"] = entry(name, versions[name])
        if needs[name]:
            package["dependencies"] = ranges(needs[name])
        if rng.random() < 0.08:
            package["deprecated"] = "This version is no longer supported."
        if rng.random() < 0.06:
            package["hasInstallScript"] = True
    needed = {name for wanted in needs.values() for name in wanted}
    tools = [name for name in names[9:] if name not in needed]
    shipped = set(names[:9])
    for name in names:
        if name in shipped:
            shipped.update(needs[name])
        else:
            packages[f"node_modules/{name}"]["dev"] = True
    for parent, name in zip(names[:3], names[-3:], strict=True):
        packages[f"node_modules/{parent}"].setdefault("dependencies", {})[name] = "0.0.9"
        packages[f"node_modules/{parent}/node_modules/{name}"] = entry(name, "0.0.9")
    project = {"name": "allotment-planner", "version": "2.7.0"}
    packages[""] = project | {
        "license": "MIT",
        "dependencies": ranges(names[:9]),
        "devDependencies": ranges(tools),
        "engines": {"node": ">=20.11"},
    }
    document = project | {"lockfileVersion": 3, "packages": dict(sorted(packages.items()))}
    return json.loads(json.dumps(document))


def survey() -> Path:
    """The shared folder of a bat survey."""
    rng = random.Random(53)
    root = _folder() / "bat-survey"
    files: dict[str, str | bytes] = {
        "README.md": "# Valley bat survey\n\nRecordings and counts, one folder a site.\n",
        "settings.ini": "[recorder]\nsample_rate = 384000\ngain_db = 12\n",
        ".gitignore": "*.wav\n*.tmp\n",
        "scripts/classify.py": "import sys\n\nprint(sys.argv)\n",
        "scripts/sync.sh": "#!/bin/sh\necho syncing\n",
        "reports/Interim report (final).pdf": bytes(18_400),
        "reports/draft.tmp": "",
        "reports/notes.txt": "",
    }
    species = ["pipistrelle", "noctule", "serotine", "barbastelle"]
    for site in ["old-quarry", "mill pond", "church", "beech-wood", "viaduct"]:
        for _ in range(rng.randrange(8, 26)):
            night = date(2024, 5, 1) + timedelta(days=rng.randrange(120))
            name = f"{night:%Y%m%d}_{rng.randrange(2100, 2160)}.{rng.choice(['wav', 'wav', 'WAV'])}"
            files[f"sites/{site}/audio/{name}"] = bytes(rng.randrange(800, 9000))
        if site != "viaduct":
            counts = "".join(f"{name},{rng.randrange(1, 90)}\n" for name in species)
            files[f"sites/{site}/counts.csv"] = f"species,passes\n{counts}"
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        changed = 1_725_200_000 + rng.randrange(3_000_000)
        os.utime(path, (changed, changed))
    (root / "scripts/sync.sh").chmod(0o755)
    (root / "exports").mkdir()
    return root


def mail() -> Message:
    """A choir's tour mail with attachments, parsed from its bytes."""
    message = EmailMessage()
    for hop in [
        "from relay.example.net by inbox.example.org; Tue, 11 Mar 2025 15:44:40 +0000",
        "from out.example.com by relay.example.net; Tue, 11 Mar 2025 15:42:31 +0000",
        "from laptop.example.com by out.example.com; Tue, 11 Mar 2025 16:42:10 +0100",
    ]:
        message["Received"] = hop
    message["From"] = "Zoë Lindström <zoe@example.com>"
    message["To"] = '"Dunne, Finn" <finn@example.org>, gita@example.org, Hugo <hugo@example.net>'
    message["Cc"] = '"Eze, Ada" <ada@example.org>, Coach Hire <coach@example.com>'
    message["Reply-To"] = "tour-desk@example.com"
    message["Subject"] = "Re: Chorreise nach Lübeck: rooms and costs"
    message["Date"] = "Tue, 11 Mar 2025 16:42:05 +0100"
    message["Message-ID"] = "<tour-4@example.com>"
    message["In-Reply-To"] = "<tour-3@example.org>"
    message["References"] = "<tour-1@example.com> <tour-2@example.net> <tour-3@example.org>"
    message["X-Spam-Status"] = "No, score=1.7 required=5.0 tests=HTML_MESSAGE"
    message["X-Mailer"] = "Postbird 9.2"
    text = (
        "Dear all,\n\nThe hostel is confirmed, booking reference LUB-48213.\n"
        "The room list shows what each singer still owes.\n\nZoë\n\n"
        "> Have we heard from the hostel?\n> Finn\n"
    )
    message.set_content(text)
    message.add_alternative(f"<html><body><pre>{text}</pre></body></html>", subtype="html")
    rng = random.Random(67)
    voices = ["soprano", "alto", "tenor", "bass"]
    rooms = "singer,voice,room,owed_eur\n" + "".join(
        f"{first} {last},{rng.choice(voices)},{rng.randrange(1, 9)},{rng.choice([0, 45, 120])}\n"
        for first in FIRST
        for last in LAST[:3]
    )
    message.add_attachment(rooms, subtype="csv", filename="rooms.csv")
    for name, maintype, subtype, size in [
        ("Programm Lübeck.pdf", "application", "pdf", 21_300),
        ("coach-quote.pdf", "application", "pdf", 8_150),
        ("hostel.jpg", "image", "jpeg", 34_720),
    ]:
        message.add_attachment(rng.randbytes(size), maintype, subtype, filename=name)
    for number, part in enumerate(message.walk()):
        if part.is_multipart():
            part.set_boundary(f"=_part_{number}")
    return email.message_from_bytes(message.as_bytes(), policy=email.policy.default)


GREENHOUSE = '''\
"""Water the greenhouse beds according to their sensors."""
import asyncio
import json
import os
import time as clock
from dataclasses import dataclass
from statistics import mean, median

DRY_BELOW = 0.28
MAX_RUN_SECONDS = 900
ZONES = ("north", "south", "seedlings")


class SensorError(RuntimeError):
    pass


@dataclass
class Reading:
    zone: str
    moisture: float
    taken: float

    @property
    def age(self):
        return clock.time() - self.taken


class Valve:
    """One solenoid valve."""

    def __init__(self, pin):
        self.pin = pin
        self.is_open = False

    def open(self):
        if self.is_open:
            raise RuntimeError("already open")
        self.is_open = True

    def close(self):
        self.is_open = False

    async def pulse(self, seconds):
        """Open for a while, then close."""
        self.open()
        try:
            await asyncio.sleep(clamp(seconds, 0, MAX_RUN_SECONDS))
        finally:
            self.close()


def clamp(value, low, high):
    return max(low, min(value, high))


def parse(line):
    """Turn a line from the bus into a reading."""
    try:
        raw = json.loads(line)
    except ValueError as error:
        raise SensorError(line) from error
    if raw["zone"] not in ZONES:
        raise SensorError(raw["zone"])
    return Reading(raw["zone"], clamp(raw["m"], 0, 1), clock.time())


def plan(readings, threshold=DRY_BELOW, max_age=600, *, boost=1.5, skip=()):
    seconds = {}
    for zone in ZONES:
        fresh = [r.moisture for r in readings if r.zone == zone and r.age < max_age]
        if zone in skip or not fresh:
            continue
        if mean(fresh) < threshold:
            seconds[zone] = (threshold - mean(fresh)) * 3000 * boost
    return seconds


async def run(bus, valves):
    readings = []
    async for line in bus:
        try:
            readings.append(parse(line))
        except SensorError:
            print("bad line", line)
    for zone, seconds in plan(readings).items():
        print("watering", zone)
        await valves[zone].pulse(seconds)
'''


def module() -> ast.Module:
    """The syntax tree of an irrigation controller."""
    return ast.parse(GREENHOUSE)


def loggers() -> logging.Logger:
    """The top logger of a ferry operator's service, with its descendants configured."""
    known = logging.root.manager.loggerDict
    for name in [name for name in known if name.partition(".")[0] == "ferry"]:
        for handler in getattr(known.pop(name), "handlers", []):
            handler.close()
    folder = Path("/var/log/ferry")  # No file is ever opened.
    console = logging.StreamHandler(io.StringIO())
    main = logging.handlers.RotatingFileHandler(
        folder / "ferry.log", maxBytes=5 * 2**20, backupCount=4, delay=True
    )
    audit = logging.handlers.TimedRotatingFileHandler(
        folder / "payments-audit.log", when="midnight", backupCount=90, delay=True
    )
    sql = logging.FileHandler(folder / "queries.log", delay=True)
    recent = logging.handlers.BufferingHandler(500)
    for name, handler, level in [
        ("console", console, "ERROR"),
        ("main", main, "INFO"),
        ("audit", audit, "INFO"),
        ("sql", sql, "DEBUG"),
        ("recent", recent, "NOTSET"),
    ]:
        handler.name = name
        handler.setLevel(level)
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s %(message)s"))
    console.setFormatter(logging.Formatter("%(levelname)s: %(message)s"))
    for name, level, handlers, propagate in [
        ("ferry", "INFO", [console, main, recent], False),
        ("ferry.booking", "NOTSET", [], True),
        ("ferry.booking.seats", "DEBUG", [], True),
        ("ferry.payments", "INFO", [audit], True),
        ("ferry.payments.refunds", "NOTSET", [], True),
        ("ferry.db", "WARNING", [], True),
        ("ferry.db.pool", "NOTSET", [], True),
        ("ferry.db.sql", "DEBUG", [sql], False),
        ("ferry.tides", "ERROR", [], True),
        ("ferry.tides.feed", "NOTSET", [], True),
    ]:
        logger = logging.getLogger(name)
        logger.setLevel(level)
        logger.handlers = list(handlers)
        logger.propagate = propagate
    rng = random.Random(71)
    events = [
        ("ferry.booking", logging.INFO, "booking %d confirmed"),
        ("ferry.booking.seats", logging.DEBUG, "seat %d held"),
        ("ferry.payments", logging.WARNING, "card declined for booking %d"),
        ("ferry.db.pool", logging.WARNING, "waited %d ms for a connection"),
        ("ferry.tides.feed", logging.ERROR, "feed silent for %d s"),
    ]
    for name, number, text in rng.choices(events, [9, 6, 2, 4, 1], k=140):
        recent.handle(logging.LogRecord(name, number, "app.py", 1, text, (rng.randrange(999),), None))
    return logging.getLogger("ferry")


SUBJECTS = {
    "clinic": clinic,
    "race": race,
    "capture": capture,
    "lockfile": lockfile,
    "survey": survey,
    "mail": mail,
    "module": module,
    "loggers": loggers,
}
