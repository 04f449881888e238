"""Small programs with one fault each, for `why`. `CASES` has the questions and the causes."""
# ruff: noqa: RET503, B023, RUF012

import argparse
import bisect
import copy
import functools
import itertools
import re
import shlex
import urllib.parse
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta


class Team:
    members = []

    def __init__(self, name):
        self.name = name

    def join(self, person):
        self.members.append(person)


def team_sizes():
    teams = {name: Team(name) for name in ("red", "blue")}
    for person, colour in [("ana", "red"), ("raj", "blue"), ("lee", "red")]:
        teams[colour].join(person)
    return {name: len(team.members) for name, team in teams.items()}


def empty_hall(rows, seats):
    row = [None] * seats
    return [row for _ in range(rows)]


def book(hall, row, seat, guest):
    if hall[row][seat] is not None:
        raise ValueError(f"row {row} seat {seat} is taken")
    hall[row][seat] = guest


def evening():
    hall = empty_hall(3, 4)
    for row, seat, guest in [(0, 1, "kim"), (1, 2, "ola"), (2, 1, "uma")]:
        book(hall, row, seat, guest)
    return hall


@functools.cache
def base_toppings(size):
    return ["tomato", "cheese"] + ["oregano"] * (size == "large")


def pizza(size, extras):
    toppings = base_toppings(size)
    toppings.extend(extras)
    return ", ".join(toppings)


def kitchen():
    orders = [("small", ["ham"]), ("large", []), ("small", ["olives"])]
    return [pizza(size, extras) for size, extras in orders]


class Rates:
    def __init__(self):
        self.known = {}

    def fee(self, zone, kilos, express):
        key = zone, kilos
        if key not in self.known:
            self.known[key] = (4 + zone * kilos) * (2 if express else 1)
        return self.known[key]


def postage():
    rates = Rates()
    return [rates.fee(2, 3, False), rates.fee(1, 5, True), rates.fee(2, 3, True)]


def from_scale(record):
    return record["grams"] / 1000


def from_label(record):
    return float(record["weight"].removesuffix("g"))


def load_van(parcels):
    load = 0
    for parcel in parcels:
        kilos = from_scale(parcel) if "grams" in parcel else from_label(parcel)
        load += kilos
    if load > 800:
        raise ValueError(f"overloaded: {load} kg")
    return load


def van():
    return load_van([{"grams": 2500}, {"grams": 4000}, {"weight": "1200g"}, {"grams": 900}])


def valid_scores(lines):
    return filter(lambda score: 0 <= score <= 100, map(int, lines))


def grade_summary():
    scores = valid_scores(["70", "85", "140", "55"])
    best = max(scores)
    passed = [score for score in scores if score >= 60]
    return {"best": best, "passed": len(passed)}


def page_count(total, per_page):
    return total // per_page


def export(rows, per_page):
    pages = page_count(len(rows), per_page)
    return [row for page in range(pages) for row in rows[page * per_page : (page + 1) * per_page]]


def exported():
    return {count: len(export(list(range(count)), 10)) for count in (20, 43)}


def parse_day(text):
    try:
        return datetime.strptime(text, "%Y-%m-%d").date()
    except ValueError:
        return date.min


def overdue():
    invoices = {"acme": "2024-06-30", "birk": "2024/07/15", "cora": "2024-04-02"}
    due = {name: parse_day(text) for name, text in invoices.items()}
    return [name for name, day in due.items() if day < date(2024, 6, 1)]


def filters_of(url):
    return dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(url).query))


def stock_of(url):
    stock = {17: 4, 23: 0, 31: 9}
    wanted = filters_of(url)
    article = wanted["id"]
    return stock.get(article, "unknown article")


def options(line):
    parser = argparse.ArgumentParser()
    parser.add_argument("--copies", type=int, default=1)
    parser.add_argument("--duplex", type=bool, default=False)
    return parser.parse_args(shlex.split(line))


def sheets(line, pages):
    chosen = options(line)
    per_copy = (pages + 1) // 2 if chosen.duplex else pages
    return per_copy * chosen.copies


def menu():
    actions, log = [], []
    for label in ("open", "save", "quit"):

        def action():
            log.append(label)

        actions.append(action)
    actions[0]()
    return log


def newest(releases):
    stable = [name.removeprefix("v") for name in releases if "rc" not in name]
    return max(stable)


def drop_expired(sessions, now):
    for session in sessions:
        if session["until"] < now:
            sessions.remove(session)
    return sessions


def still_signed_in():
    sessions = [{"user": name, "until": until} for name, until in [("al", 1), ("bo", 2), ("cy", 9)]]
    return [session["user"] for session in drop_expired(sessions, 5)]


def tidy(tag):
    tag = tag.strip()
    tag.replace("_", "-")
    return tag.lower()


def tag_counts():
    return Counter(tidy(tag) for tag in ["Sci-Fi", " sci_fi", "Drama"])


def retries_for(job):
    defaults = {"retries": 3, "delay": 10}
    return job.get("retries") or defaults["retries"]


def attempts():
    jobs = [{"name": "sync"}, {"name": "charge", "retries": 0}, {"name": "mail", "retries": 5}]
    return {job["name"]: 1 + retries_for(job) for job in jobs}


def spending(payments):
    by_person = {}
    for person, amount in payments:
        by_person[person] = amount
    return by_person


def top_spender():
    totals = spending([("eva", 40), ("max", 55), ("eva", 30)])
    return max(totals, key=totals.get)


def net_price(price, discount_percent):
    return price - price * discount_percent / 10


def basket():
    lines = [(20, 0), (50, 15), (8, 0)]
    return sum(net_price(price, discount) for price, discount in lines)


def by_city(people):
    ordered = sorted(people, key=lambda person: person[0])
    groups = itertools.groupby(ordered, key=lambda person: person[1])
    return {city: [name for name, _ in members] for city, members in groups}


def residents():
    return by_city([("cem", "Oslo"), ("ann", "Oslo"), ("bea", "Rome")])


@dataclass
class Draft:
    title: str
    tags: list = field(default_factory=list)


class Editor:
    def __init__(self, draft):
        self.draft, self.history = draft, []

    def tag(self, name):
        self.history.append(copy.copy(self.draft))
        self.draft.tags.append(name)

    def undo(self):
        self.draft = self.history.pop()


def tags_after_undo():
    editor = Editor(Draft("Notes"))
    editor.tag("work")
    editor.tag("urgent")
    editor.undo()
    return editor.draft.tags


def add_step(steps, limit, rate):
    steps.append((limit, rate))


def tax_rate(income):
    steps = []
    for limit, rate in [(0, 0.0), (50_000, 0.4), (10_000, 0.2)]:
        add_step(steps, limit, rate)
    limits = [limit for limit, _ in steps]
    return steps[bisect.bisect_right(limits, income) - 1][1]


def bold_parts(text):
    pattern = re.compile(r"\*(.+)\*")
    return [part.upper() for part in pattern.findall(text)]


def nights(arrival, departure):
    day, booked = arrival, []
    while day <= departure:
        booked.append(day)
        day += timedelta(days=1)
    return booked


def hotel_bill():
    return 80 * len(nights(date(2024, 3, 1), date(2024, 3, 4)))


class Cart:
    def __init__(self):
        self.prices, self._total = [], None

    def add(self, price):
        self.prices.append(price)
        self._total = None

    def remove(self, price):
        self.prices.remove(price)

    def total(self):
        if self._total is None:
            self._total = sum(self.prices)
        return self._total


def checkout():
    cart = Cart()
    cart.add(12)
    cart.add(30)
    shown = cart.total()
    cart.remove(12)
    return shown, cart.total()


def shipping_class(kilos):
    if kilos < 2:
        return "letter"
    if kilos < 20:
        return "parcel"


def labels():
    return [shipping_class(kilos).upper() for kilos in (1, 7, 25)]


CASES = [
    ("team_sizes()", "why does blue have 3 members? only raj joined", "members = []"),
    ("evening()", "why is that seat taken? nobody booked row 2", "[row for _ in range(rows)]"),
    ("kitchen()", "why is there ham on the last pizza?", "toppings.extend(extras)"),
    ("postage()", "why does the last express parcel cost 10 and not 20?", "key = zone, kilos"),
    ("van()", "why is the van overloaded with four small parcels?", 'removesuffix("g")'),
    ("grade_summary()", "two people passed, why does it say 0?", "max(scores)"),
    ("exported()", "why do only 40 of the 43 rows get exported?", "total // per_page"),
    ("overdue()", "why is birk overdue? it is due in July", "strptime"),
    ("stock_of('https://shop.example/item?id=17')", "why is article 17 unknown?", 'wanted["id"]'),
    ("sheets('--copies 2 --duplex False', 10)", "I turned duplex off, why only 10 sheets?", "type=bool"),
    ("menu()", "I clicked open, why did it quit?", "log.append(label)"),
    ("newest(['v1.9', 'v1.10', 'v2.0rc1', 'v1.2'])", "why is 1.9 the newest?", "max(stable)"),
    ("still_signed_in()", "why is bo still signed in?", "sessions.remove(session)"),
    ("tag_counts()", "why is sci-fi counted as two different tags?", "tag.replace"),
    ("attempts()", "charge must never be retried, why does it get 4 attempts?", 'or defaults["retries"]'),
    ("top_spender()", "eva spent 70, why is max on top?", "by_person[person] = amount"),
    ("basket()", "why is the basket only 3?", "discount_percent / 10"),
    ("residents()", "why is ann missing from Oslo?", "sorted(people"),
    ("tags_after_undo()", "why is urgent still there after the undo?", "copy.copy(self.draft)"),
    ("tax_rate(60_000)", "why is the rate 0.2 for 60000?", "steps.append((limit, rate))"),
    ("bold_parts('*a* and *b*')", "why do I get one long match instead of two?", "re.compile"),
    ("hotel_bill()", "three nights should be 240, why 320?", "while day <= departure"),
    ("checkout()", "why is the total still 42 after removing an item?", "self.prices.remove(price)"),
    ("labels()", "why is it None?", "if kilos < 20"),
]
