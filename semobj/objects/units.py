"""Units of measure, as questions and field names spell them."""

from __future__ import annotations

from semobj.objects import words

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
    {"cent pence": 1, "euro eur dollar usd gbp": 100},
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
