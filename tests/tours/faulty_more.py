"""More programs with one fault each, for `why`. `CASES` has the questions and the causes."""
# ruff: noqa: B006, B023, B905, F841, SIM105

import asyncio
import contextlib
import csv
import io
import json
import logging
import sqlite3
from collections import defaultdict, namedtuple
from datetime import datetime
from decimal import Decimal
from pathlib import PurePosixPath

DEFAULTS = {"theme": "light", "font": 12}


def settings_for(choices):
    settings = DEFAULTS
    settings.update(choices)
    return settings


def font_sizes():
    users = {"ida": {"font": 20}, "jon": {"theme": "dark"}}
    return {name: settings_for(choices)["font"] for name, choices in users.items()}


class Playlist:
    def __init__(self, name, songs=[]):
        self.name, self.songs = name, songs

    def add(self, song):
        if len(self.songs) >= 3:
            raise OverflowError(f"{self.name} is full")
        self.songs.append(song)


def playlists():
    for name, songs in {"run": ["a", "b"], "sleep": ["c", "d"]}.items():
        playlist = Playlist(name)
        for song in songs:
            playlist.add(song)


def read_stock(text):
    return list(csv.DictReader(io.StringIO(text)))


def low_stock():
    rows = read_stock("name, left\nbolt, 4\nnut, 90\n")
    return [row["name"] for row in rows if int(row["left"]) < 10]


Booking = namedtuple("Booking", "room start minutes")


def from_calendar(entry):
    return Booking(entry["room"], entry["start"], entry["minutes"])


def from_kiosk(entry):
    return Booking(entry["room"], entry["start"], entry["seconds"])


def clashes():
    bookings = [
        from_calendar({"room": "A", "start": 540, "minutes": 30}),
        from_kiosk({"room": "A", "start": 600, "seconds": 1800}),
        from_calendar({"room": "A", "start": 700, "minutes": 45}),
        from_calendar({"room": "A", "start": 800, "minutes": 15}),
    ]
    found = []
    for one in bookings:
        end = one.start + one.minutes
        found += [other.start for other in bookings if one.start < other.start < end]
    return found


def allowed(names):
    return (name.lower() for name in names)


def admitted():
    guests = allowed(["Zoe", "Yan", "Xia"])
    return [name for name in ("xia", "zoe", "yan") if name in guests]


def windows(values, width):
    return [values[start : start + width] for start in range(len(values) - width)]


def best_week():
    sales = [3, 4, 2, 5, 9, 12]
    return max(sum(window) for window in windows(sales, 3))


def load_prices(lines):
    prices = {}
    for line in lines:
        with contextlib.suppress(ArithmeticError):
            name, price = line.split("=")
            prices[name] = Decimal(price)
    return prices


def bill():
    prices = load_prices(["tea=2.50", "cake=$4", "soup=6"])
    return sum(prices[name] for name in ("tea", "cake"))


def save_and_load(state):
    return json.loads(json.dumps(state))


def visited_twice():
    state = save_and_load({"seen": [(0, 1), (2, 2)]})
    return [step for step in [(0, 1), (3, 3)] if step not in state["seen"]]


def upload_path(folder, name):
    return PurePosixPath("/srv/files") / folder / name


def stored_at():
    return [str(upload_path(folder, "a.txt")) for folder in ("docs", "/img")]


def members_of(group):
    database = sqlite3.connect(":memory:")
    database.execute("create table people (name, team)")
    database.executemany("insert into people values (?, ?)", [("ed", "ops"), ("flo", "ops")])
    rows = database.execute("select name from people where team = ?", (group,))
    count = len(list(rows))
    return count, [name for (name,) in rows]


def make_checks(limits):
    return {name: (lambda value: value <= most) for name, most in limits.items()}


def accepted():
    checks = make_checks({"age": 120, "height": 250, "shoe": 50})
    return {name: checks[name](value) for name, value in {"age": 70, "shoe": 41}.items()}


class Tickets:
    def __init__(self):
        self.open = {}

    def add(self, title):
        number = len(self.open) + 1
        self.open[number] = title
        return number


def help_desk():
    desk = Tickets()
    first = desk.add("printer")
    desk.add("laptop")
    del desk.open[first]
    desk.add("phone")
    return desk.open


def invoice_total(orders):
    for lines in orders:
        total = 0
        for price in lines:
            total += price
    return total


def has_admin(users):
    for user in users:
        if user["role"] == "admin":
            return True
        return False


def area_price(width, height):
    return 30 * width + 5 * height


def quote(height, width):
    return area_price(height, width)


def minutes_parked():
    span = datetime(2024, 5, 3, 9, 30) - datetime(2024, 5, 1, 9, 0)
    return span.seconds // 60


async def store(saved, item):
    saved.append(item)


async def import_all():
    saved = []
    for item in ("a", "b"):
        store(saved, item)
    await asyncio.sleep(0)
    return saved


def podium(scores):
    ranked = scores.sort(reverse=True)
    return ranked[:3]


def cents(prices):
    return [int(price * 100) for price in prices]


def report_names(files):
    return [name.rstrip(".txt") for name in files]


def medals():
    return dict(zip(["ann", "bob", "cat"], ["gold", "silver"]))


def is_enabled(environment):
    flag = environment.get("VERBOSE", "")
    return "loud" if flag else "quiet"


class Account:
    def __init__(self):
        self.balance = 100

    def withdraw(self, amount):
        balance = self.balance - amount


def after_rent():
    account = Account()
    account.withdraw(60)
    return account.balance


def debug_lines():
    output = io.StringIO()
    logger = logging.Logger("app", logging.DEBUG)
    handler = logging.StreamHandler(output)
    handler.setLevel(logging.WARNING)
    logger.addHandler(handler)
    logger.debug("started")
    return output.getvalue()


def categories_after_lookup():
    by_category = defaultdict(list)
    for category, name in [("fruit", "fig"), ("bread", "rye")]:
        by_category[category].append(name)
    has_dairy = bool(by_category["dairy"])
    return has_dairy, len(by_category)


def close_stale(orders, today):
    for order in orders:
        if today - order["day"] > 3:
            order["status"] = "closed"


def mark_paid(order):
    order["status"] = "paid"


def statuses():
    orders = [{"day": 1, "status": "new"}, {"day": 8, "status": "new"}]
    for order in orders:
        mark_paid(order)
    close_stale(orders, 9)
    return [order["status"] for order in orders]


CASES = [
    ("statuses()", "who set the first order to closed?", '= "closed"'),
    ("font_sizes()", "why does jon get font 20? the default is 12", "settings.update(choices)"),
    ("playlists()", "why is sleep full after one song?", "songs=[]"),
    ("low_stock()", "why is there no left column? it's in the header", "csv.DictReader"),
    ("clashes()", "why do 700 and 800 clash? nothing overlaps", 'entry["seconds"]'),
    ("admitted()", "all three are on the list, why is only xia let in?", "name.lower() for name"),
    ("best_week()", "the best three days sum to 26, why 16?", "len(values) - width"),
    ("bill()", "why is cake missing from the prices?", "Decimal(price)"),
    ("visited_twice()", "why is (0, 1) treated as new?", "json.loads"),
    ("stored_at()", "why does the image end up outside /srv/files?", "/ folder / name"),
    ("members_of('ops')", "the count is 2, so why are there no names?", "len(list(rows))"),
    ("accepted()", "why is an age of 70 rejected?", "lambda value: value <= most"),
    ("help_desk()", "where did the laptop ticket go?", "len(self.open) + 1"),
    ("invoice_total([[5, 5], [7, 1]])", "why 8 and not 18?", "total = 0"),
    ("has_admin([{'role': 'guest'}, {'role': 'admin'}])", "why is the admin not found?", "return False"),
    ("quote(2, 1)", "why is it 65 rather than 40?", "area_price(height, width)"),
    ("minutes_parked()", "why only 30 minutes for two days?", "span.seconds"),
    ("await import_all()", "why is nothing saved?", "store(saved, item)"),
    ("podium([3, 9, 5])", "why is it None?", "scores.sort"),
    ("cents([1.5, 19.99])", "why 1998?", "int(price * 100)"),
    ("report_names(['notes.txt', 'draft.txt'])", "why is it draf?", "rstrip"),
    ("medals()", "why is cat missing?", "zip("),
    ("is_enabled({'VERBOSE': 'false'})", "why is it loud?", "if flag"),
    ("after_rent()", "why is the balance still 100?", "balance = self.balance - amount"),
    ("debug_lines()", "why is nothing logged?", "handler.setLevel"),
    ("categories_after_lookup()", "why 3 categories? I added two", 'by_category["dairy"]'),
]
