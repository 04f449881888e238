"""Putting masks in the place of secrets, inside the isolated child and before model code runs."""

import decimal
import enum
import functools
import gc
import os
import re
import sqlite3
import sys
import uuid
from bisect import bisect_right
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, pairwise
from types import CellType, MappingProxyType, ModuleType
from typing import Any

from semobj.config import Settings
from semobj.objects.collector import uncollected
from semobj.objects.kinds import DICTS, is_a
from semobj.objects.secrets import (
    HIDDEN,
    Span,
    hide,
    is_distinctive,
    is_secret_name,
    name_cues,
    occurrences,
    secret_spans,
)
from semobj.objects.state import fields_of, instance_dict, slots_of
from semobj.sandbox.identity import hashable_classes
from semobj.sandbox.immutables import set_frozen_item, set_tuple_item
from semobj.sandbox.masked_bodies import parsed_bodies
from semobj.sandbox.masked_stores import guard_stores
from semobj.sandbox.masks import MaskedSecret, address, callers, ledger, new_mask
from semobj.sandbox.survey import TEXT, Batch, Survey, dict_base, parts_of
from semobj.source.ownership import is_user_module

_SCALARS = (str, bytes, bytearray, int, float, decimal.Decimal, uuid.UUID)
_SEQUENCES = (list, tuple, deque, set)
_CACHE = type(functools.cache(id))
_LONGEST_SEARCHED = 1 << 20
_SEARCH_BUDGET = 50_000_000  # characters compared in seeking known secrets inside longer texts
_FIELD = re.compile("[A-Za-z_]{,30}")
_LABELS = [
    spelled(label)
    for label in ("name", "key", "setting", "option", "parameter", "variable")
    for spelled in (str.lower, str.title)
]


def masker() -> Callable[[dict[str, Any]], None]:
    """Return `mask_secrets` for a child. What is worked out here is remembered for the next one."""
    return functools.partial(
        mask_secrets, modules=_user_modules(len(sys.modules), next(reversed(sys.modules)))
    )


@functools.lru_cache(maxsize=1)
def _user_modules(count: int, newest: str) -> list[str]:
    """Name the user's top-level modules. Any import changes one of the arguments."""
    return [name for name in list(sys.modules) if "." not in name and is_user_module(name)]


@hashable_classes()
@uncollected()  # The walk makes no cycles, and a collection could run the user's finalizers.
def mask_secrets(variables: dict[str, Any], modules: Iterable[str]) -> None:
    """Replace each secret that model code could reach with a mask, in place. Call it in a child only."""
    ledger.survey = survey = Survey()
    survey.walk([variables])
    ledger.live = survey.found.copy()
    survey.walk(parsed_bodies(survey.batches))
    in_subject = len(survey.batches)
    survey.walk(_own_secrets())
    survey.nearby += map(sys.modules.get, modules)
    survey.walk_nearby()
    _Masker(survey.batches, in_subject).mask_all()
    survey.write_back()
    databases = (batch.holders for batch in survey.batches if issubclass(batch.kind, sqlite3.Connection))
    guard_stores(chain.from_iterable(databases))
    gc.freeze()  # The walk gave each instance a dict, which no collection need visit.


def holds_mask(value: object) -> bool:
    """Tell whether a new value holds a mask, or text that may have been cut from one.

    The caller's own objects do not count, whatever is inside them, as they go back by identity.
    """
    survey = Survey(skip=ledger.live)
    survey.walk([[value]])
    # Once a mask was turned into text, there is no telling which text came from it.
    return any(
        kind is MaskedSecret or any(ledger.rendered or HIDDEN in _as_text(text) for text in texts)
        for kind, _, texts in survey.batches
    )


def _own_secrets() -> list[object]:
    """Return the environment, and the settings and model clients that semobj itself keeps."""
    homes = [sys.modules[name] for name in ("semobj.config", "semobj.models.choice") if name in sys.modules]
    kept = [value for home in homes for name, value in vars(home).items() if not name.startswith("__")]
    frames = (frame for frame in callers() if str(frame.f_globals.get("__name__")).startswith("semobj."))
    settings = (value for frame in frames for value in frame.f_locals.values() if type(value) is Settings)
    return [os.environ, *settings, *(value for value in kept if type(value) in (dict, _CACHE))]


def _as_text(text: str | bytes) -> str:
    return text if isinstance(text, str) else text.decode("latin-1")


class _Haystack:
    """Many texts joined into one, because one search of a long text is much faster than many searches."""

    def __init__(self, texts: Iterable[str | bytes]) -> None:
        self._texts = list(texts)
        # Nearly all are short strings, for which a call would cost more than the search.
        heads = [
            text
            if type(text) is str and len(text) <= _LONGEST_SEARCHED
            else _as_text(text[:_LONGEST_SEARCHED])
            for text in self._texts
        ]
        self.joined = "\0".join(heads)
        self._starts = [0, *accumulate(map((1).__add__, map(len, heads)))]

    def locate(self, spans: Iterable[Span]) -> dict[str | bytes, list[Span]]:
        """Return the texts in which the spans of the joined text lie, each with its own spans."""
        located = defaultdict(list)
        for start, end in spans:
            index = bisect_right(self._starts, start) - 1
            located[self._texts[index]].append((start - self._starts[index], end - self._starts[index]))
        return located


class _Masker:
    def __init__(self, batches: list[Batch], in_subject: int) -> None:
        """The first `in_subject` batches are the subject's own. The rest lie near it."""
        self._batches = batches
        self._subject_end = in_subject
        self._in_subject = False
        self._masks: dict[object, MaskedSecret] = {}
        self._known: set[str] = set()
        self._entered: set[int] = set()

    def mask_all(self) -> None:
        haystack = _Haystack(set().union(*(batch.texts for batch in self._batches)))
        cued = haystack.locate(name_cues(haystack.joined))
        names = {text for text in cued if is_secret_name(_as_text(text))}
        for kind, holders, texts in self._each_batch():
            self._mask_fields(kind, holders)
            for holder in () if texts.isdisjoint(names) else holders:
                self._mask_entries(holder, names)

        spans = list(secret_spans(haystack.joined))
        self._known.update(filter(is_distinctive, (haystack.joined[start:end] for start, end in spans)))
        sought = sorted(self._known)[: _SEARCH_BUDGET // (len(haystack.joined) + 1)]
        located = haystack.locate([*spans, *occurrences(haystack.joined, sought)])
        shown = {text: hide(_as_text(text), places) for text, places in located.items()}
        self._replace_everywhere(shown | dict.fromkeys(self._known, HIDDEN))

    def _each_batch(self) -> Iterator[Batch]:
        for index, batch in enumerate(self._batches):
            self._in_subject = index < self._subject_end
            yield batch

    def _mask_entries(self, holder: Any, names: set[str | bytes]) -> None:
        """Mask what follows a secret name in a dict, a name and value record, a pair or a command line."""

        def is_name(value: object) -> bool:
            return type(value) in TEXT and value in names

        if base := dict_base(holder):
            labels = (base.get(holder, label) for label in _LABELS)
            fields = ("value", "Value") if any(map(is_name, labels)) else ()
            for key, value in list(base.items(holder)):
                if is_name(key) and _is_respelled(key, value):
                    self._put(value, 1, value[1], self._hidden(value[1], surely=False))
                elif is_name(key) or (type(key) is str and key in fields):
                    self._put(holder, key, value, self._hidden(value, surely=self._in_subject))
        elif type(holder) in (list, tuple):
            for index, (name, value) in enumerate(pairwise(holder), 1):
                # HTTP libraries keep a header as two or three byte strings, of which the last is the value.
                is_pair = index == len(holder) - 1 <= (2 if type(name) is bytes else 1)
                is_flag = is_name(name) and _as_text(name).startswith("--")
                if is_name(name) and (is_pair or is_flag) and type(value) in TEXT and not is_name(value):
                    self._put(holder, index, value, self._hidden(value, surely=False))

    def _mask_fields(self, kind: type, group: list[Any]) -> None:
        """Mask the fields that the class names: slots, those of a named tuple, and a wrapper's content."""
        names = [name for name in slots_of(kind) if is_secret_name(name)]
        if kind.__name__.startswith("Secret") or kind.__name__ in ("Cookie", "Morsel", "Password"):
            names += ["value", "_value", "_coded_value"]
        for holder in group if names else ():
            for name, value in fields_of(holder).items():
                if name in names:
                    self._put_field(holder, name, value, self._hidden(value))
        columns = next((vars(base)["_fields"] for base in kind.__mro__ if "_fields" in vars(base)), ())
        for index, name in enumerate(columns if issubclass(kind, tuple) else ()):
            for holder in group if is_secret_name(name) else ():
                value = tuple.__getitem__(holder, index)
                self._put(holder, index, value, self._hidden(value))

    def _hidden(self, value: Any, *, surely: bool = True) -> object:
        """Return what stands in for a value under a secret name. A holder stays, and is masked inside."""
        kind = type(value)
        if issubclass(kind, (bool, enum.Enum, type, ModuleType, MaskedSecret)) or hasattr(kind, "__get__"):
            return value
        if issubclass(kind, _SCALARS):
            if kind in (*TEXT, int, float) and (not value or value != value):
                return value
            # A short secret, or a user name among credentials, may well equal some innocent text.
            if kind in TEXT and (len(value) >= 6 if surely else is_distinctive(_as_text(value))):
                self._known.add(_as_text(value))
            return self._mask(value, HIDDEN)
        if address(value) not in self._entered:
            self._entered.add(address(value))
            if issubclass(kind, (*DICTS, *_SEQUENCES)):
                self._replace_in(value, lambda part: self._hidden(part, surely=False))
            elif kind is MappingProxyType:
                self._hidden(gc.get_referents(value)[0])
            elif kind is frozenset:
                return self._mask(value, HIDDEN)
            elif not is_a(value, "http.Cookie"):  # whose value is masked by its class, and not its name
                # Only the object's own text: its other fields may lead back to the whole graph.
                for name, part in fields_of(value).items():
                    if type(part) in TEXT:
                        self._put_field(value, name, part, self._hidden(part, surely=False))
        return value

    def _mask(self, secret: object, shown: str) -> MaskedSecret:
        key = secret if type(secret) in (str, bytes, int, float) else (address(secret),)
        if key not in self._masks:
            self._masks[key] = new_mask(secret, shown)
        return self._masks[key]

    def _replace_everywhere(self, shown: dict[str | bytes, str]) -> None:
        texts = set(shown)
        sealed: set[int] = set()

        def is_secret(part: object) -> bool:
            return part in texts if type(part) in TEXT else address(part) in sealed

        def masked(part: Any) -> object:
            if not is_secret(part):
                return part
            return self._mask(part, shown[part] if type(part) in TEXT else HIDDEN)

        def masked_key(key: Any) -> object:
            return masked(key) if type(key) in TEXT and not _FIELD.fullmatch(_as_text(key)) else key

        # A holder that cannot be written to, such as a frozenset or a regex match, is masked as a whole.
        settled = -1
        while settled < len(sealed):
            settled = len(sealed)
            for kind, holders, held in self._each_batch():
                for holder in holders if settled or not held.isdisjoint(texts) else ():
                    if any(map(is_secret, parts_of([holder]))):
                        self._replace_in(holder, masked)
                        if issubclass(kind, dict):
                            _replace_keys(holder, masked_key)
                        elif any(map(is_secret, parts_of([holder]))):
                            sealed.add(address(holder))

    def _replace_in(self, holder: Any, replace: Callable[[Any], object]) -> None:
        for place, value in list(_entries(holder)):
            self._put(holder, place, value, replace(value))
        for name, value in fields_of(holder).items():
            self._put_field(holder, name, value, replace(value))

    def _put_field(self, holder: object, name: str, old: object, new: object) -> None:
        if slot := slots_of(type(holder)).get(name):
            ledger.in_subject |= new is not old and self._in_subject
            slot.__set__(holder, new)
        else:
            self._put(instance_dict(holder), name, old, new)

    def _put(self, holder: Any, place: Any, old: object, new: object) -> None:
        if new is old:
            return
        ledger.in_subject |= self._in_subject
        base: Any = next(base for base in (*DICTS, CellType, *_SEQUENCES) if issubclass(type(holder), base))
        if base is tuple:
            set_tuple_item(holder, place, new)
        elif base is set:
            set.remove(holder, old)
            set.add(holder, new)
        elif base is CellType:
            holder.cell_contents = new
        elif base in DICTS and base is not dict:
            set_frozen_item(holder, place, new)
        else:
            base.__setitem__(holder, place, new)


def _is_respelled(key: Any, value: Any) -> bool:
    """Tell whether the value is a pair that repeats its key, as a dict that ignores letter case keeps it."""
    is_pair = type(value) is tuple and len(value) == 2 and type(value[0]) is type(key)
    return is_pair and bool(value[0].lower() == key.lower())


def _entries(holder: Any) -> Iterator[tuple[Any, Any]]:
    if mapping := dict_base(holder):
        yield from mapping.items(holder)
    elif type(holder) is CellType:
        yield from enumerate(gc.get_referents(holder))
    for base in _SEQUENCES:
        if issubclass(type(holder), base):
            yield from enumerate(base.__iter__(holder))


def _replace_keys(holder: Any, replace: Callable[[Any], object]) -> None:
    base: Any = OrderedDict if issubclass(type(holder), OrderedDict) else dict
    if any(replace(key) is not key for key in dict.keys(holder)):
        entries = list(base.items(holder))
        base.clear(holder)
        for key, value in entries:
            base.__setitem__(holder, replace(key), value)
