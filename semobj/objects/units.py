"""Units of measure and periods of time, as questions and field names spell them."""

import calendar
import re

from semobj.objects import words

_QUARTER = re.compile(r"\b(\d{4})[- ]?Q([1-4])\b|\bQ([1-4])[-/ ](\d{4})\b", re.IGNORECASE)
# Each unit's spellings, with its size in the smallest unit of its kind.
KINDS: tuple[dict[str, int], ...] = (
    {"ms milli millisecond": 1, "sec second": 1000, "minute": 60_000, "hour hrs": 3_600_000},
    {"gram": 1, "kg kilo kilogram": 1000, "tonne": 1_000_000},
    {
        "mm millimetre millimeter": 1,
        "cm centimetre centimeter": 10,
        "m metre meter": 1000,
        "km kilometre kilometer": 10**6,
    },
    {"cent pence": 1, "euro eur dollar usd gbp pound": 100},
)


def units_in(text: str, kind: dict[str, int]) -> dict[str, int]:
    return {
        word: size
        for word in words.split(text)
        for spellings, size in kind.items()
        if (word.removesuffix("s") if len(word) > 3 else word) in spellings.split()
    }


def is_unit(word: str) -> bool:
    return any(units_in(word, kind) for kind in KINDS)


def quarters_in(text: str) -> list[str]:
    """Spell out quarters of a year as dates, which a small model gets wrong."""
    periods = []
    for found in _QUARTER.finditer(text):
        year, last = int(found[1] or found[4]), 3 * int(found[2] or found[3])
        days = calendar.monthrange(year, last)[1]
        periods.append((found[0], f"date({year}, {last - 2}, 1)", f"date({year}, {last}, {days})"))
    if len(periods) == 2 and re.search(r"\bfrom\b.*\b(to|through|until)\b|\bbetween\b", text):
        (first, start, _), (second, _, end) = periods
        periods = [(f"{first} to {second}", start, end)]
    return [f"{name} means {start} <= ... <= {end}" for name, start, end in periods]
