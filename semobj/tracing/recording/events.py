"""What a recording is made of. It all stays in the sandbox, since it holds the run's real values."""

import ast
import bisect
import functools
import operator
import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

from semobj.objects.kinds import is_code, is_scalar_class, per_class
from semobj.objects.preview import preview
from semobj.objects.secrets import HIDDEN, redact
from semobj.objects.state import instance_dict
from semobj.sandbox.masks import address
from semobj.tracing.example import Ending
from semobj.tracing.recording.sites import Site
from semobj.tracing.showing import ROOM, names_secret

Kind = Literal["read", "bind", "write", "delete", "fail"]

CONTAINERS = (list, dict, set, deque, tuple, frozenset)
_ITEMS_KEPT = 24
_CHANGES_SEARCHED = 1000
_SHORTEST_CUT = 20
by_order = operator.attrgetter("order")


class State(NamedTuple):
    """The outermost level of a container or object at one moment. Only the first items are kept."""

    size: int
    keys: tuple[Any, ...]
    items: tuple[Any, ...]

    def is_same(self, other: State) -> bool:
        pairs = map(operator.is_, chain(self.keys, self.items), chain(other.keys, other.items))
        return self.size == other.size and all(pairs)


@per_class
def container_base(kind: type) -> Any:
    return next((base for base in CONTAINERS if issubclass(kind, base)), None)


@per_class
def is_plain_class(kind: type) -> bool:
    """Tell whether instances have no parts that change: numbers, text, dates, functions."""
    return is_scalar_class(kind) or kind.__name__ in (
        "function",
        "method",
        "builtin_function_or_method",
        "module",
    )


def store_of(value: object) -> Any:
    """Return what holds a value's parts. `vars(x)` and `x` have the same store."""
    if container_base(type(value)) or is_code(value):
        return value
    stored = instance_dict(value)
    return value if stored is None else stored


def state_of(store: Any) -> State | None:
    if (base := container_base(type(store))) is dict:
        keys, values = (tuple(islice(part(store), _ITEMS_KEPT)) for part in (dict.keys, dict.values))
        return State(dict.__len__(store), keys, values)
    return State(base.__len__(store), (), tuple(islice(base.__iter__(store), _ITEMS_KEPT))) if base else None


@dataclass(slots=True, eq=False)
class Call:
    """One activation of a function."""

    scope: Site
    caller: Call | None
    asked_at: Site | None
    arguments: list[Event]
    latest: dict[Site, Event] = field(default_factory=dict)
    bindings: dict[str, Event] = field(default_factory=dict)
    gathered: dict[Site | None, list[Event]] = field(default_factory=dict)
    """The elements of the comprehensions that are under way."""
    inbox: list[Event | Call] = field(default_factory=list)
    """The calls and results since its last event."""
    tests: list[Event] = field(default_factory=list)
    results: list[Event] = field(default_factory=list)
    last: Event | None = None

    def operands_of(self, site: Site) -> list[Event]:
        """Return the parts that were evaluated this time, as `a or b` may skip one."""
        since = previous.order if (previous := self.latest.get(site)) else 0
        return [one for part in site.parts if (one := self.latest.get(part)) and one.order > since]

    def feeding(self, target: Site) -> list[Event]:
        """Return the events that give a target its value."""
        return [self.latest.get(one) or one.events[-1] for one in target.feeds if one.events]


@dataclass(slots=True, eq=False, repr=False)
class Event:
    """An expression had a value, a variable or field got one, or something raised."""

    site: Site
    kind: Kind
    value: Any
    call: Call
    order: int
    operands: list[Event]
    received: tuple[Event, ...] = ()
    """What the functions that ran meanwhile returned or yielded."""
    calls: tuple[Call, ...] = ()
    source: Event | None = None
    """For a variable, its binding. For a parameter, its argument."""
    key: Any = None
    """The variable, field or key that was set."""
    store: int | None = None
    """The identity of the value's store, if the value has parts."""
    state: State | None = None
    text: str | None = None
    parent: Event | None = None
    """The event that used this one as an operand."""

    @property
    def node(self) -> Any:
        return self.site.node

    @property
    def spelling(self) -> str:
        """The variable that it binds, or else its expression."""
        return str(self.key) if self.kind == "bind" else self.site.text

    @property
    def size(self) -> int:
        """How many parts the value had."""
        return self.state.size if self.state else 0

    @property
    def inputs(self) -> list[Event]:
        """Its operands, with a call's receiver in place of its function."""
        if not isinstance(self.node, ast.Call) or not self.operands:
            return self.operands
        function, *arguments = self.operands
        return [*receiver_of(function), *arguments]

    @property
    def callee(self) -> str:
        """The last name of the function that it calls, if it is a call."""
        function = getattr(self.node, "func", None)
        return str(getattr(function, "attr", None) or getattr(function, "id", ""))

    @property
    def is_opaque(self) -> bool:
        """Whether it is a call into code that was not recorded."""
        if not isinstance(self.node, ast.Call) or not self.operands:
            return False
        name = (
            getattr(self.operands[0].value, "__name__", "") if is_code(self.operands[0].value) else "__call__"
        )
        names = (name, self.callee, "__init__")
        return not any(getattr(one.scope.node, "name", "<lambda>") in names for one in self.calls)


def receiver_of(function: Event) -> list[Event]:
    """Return the `x` of `x.method`, unless it is a module."""
    is_method = isinstance(function.node, ast.Attribute)
    return [one for one in function.operands if is_method and type(one.value).__name__ != "module"]


class Recording:
    """The events of one run, in order."""

    ending: Ending

    def __init__(self, variables: dict[str, Any]) -> None:
        self.variables = variables
        self.roots: list[Site] = []
        self.log: list[Event] = []
        self.changes: defaultdict[int | None, list[Event]] = defaultdict(list)
        """By store, the writes to it and the calls that changed it."""
        self.caught: dict[Event, Site] = {}
        """Each failure that was caught, with its handler."""
        self.constants: dict[tuple[str, str], Site] = {}
        """By file and name, the assignments at the top of a module."""
        self.failure: Event | None = None
        self.result: Event | None = None
        self.is_whole = True

    def changes_before(self, event: Event, store: int | None = None) -> list[Event]:
        """Return the latest changes until then to the event's value, or to another store."""
        changes = self.changes.get(store or event.store, [])
        end = bisect.bisect_left(changes, event.order, key=by_order)
        return changes[max(end - _CHANGES_SEARCHED, 0) : end]

    @property
    def shortfalls(self) -> list[str]:
        """What a reader should know about the parts of the run that are missing."""
        if self.ending.outcome.timed_out:
            return ["Recording ran out of time, so the end of the run is missing. Try a smaller example."]
        return ["The run is long, so only the last visits to each busy line were recorded."] * (
            not self.is_whole
        )

    def sites(self) -> Iterator[Site]:
        return (site for root in self.roots for site in root.walk())

    def shown(self, event: Event) -> str:
        """Preview a value as it was at the event."""
        if event.kind != "fail" and names_secret(event.spelling):
            return HIDDEN
        value, state = event.value, event.state
        if event.text is not None:
            return self.hidden(event.text)
        if event.store is None:
            return self.hidden(preview(value, ROOM))
        if state and container_base(type(value)):
            if state.size == len(state.items) and all(is_plain_class(type(one)) for one in state.items):
                items = zip(state.keys, state.items, strict=True) if state.keys else state.items
                return self.hidden(preview(container_base(type(value))(items), ROOM))
            return f"{type(value).__name__} of length {state.size}"
        return type(value).__name__

    def hidden(self, text: str) -> str:
        """Hide what the run held under a secret name, wherever it went from there."""
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
            if len(secret) > _SHORTEST_CUT and secret[:_SHORTEST_CUT] in text:  # a preview that was cut
                text = re.sub(re.escape(secret[:_SHORTEST_CUT]) + r"[^'\"]*", HIDDEN, text)
        return redact(text)

    @functools.cached_property
    def _secrets(self) -> list[str]:
        is_secret = functools.cache(
            lambda site: names_secret(site.text) and not isinstance(site.node, ast.Constant)
        )
        found: set[str] = set()
        for event in self.log:
            if type(event.value) is str and len(event.value) >= 4:
                derived = any(type(one.value) is str and one.value in found for one in event.inputs)
                if derived or is_secret(event.site):
                    found.add(event.value)
        return sorted(found, key=len, reverse=True)[:1000]


def identity(value: object) -> int | None:
    """Return the `store` that an event with this value has."""
    return None if is_plain_class(type(value)) else address(store_of(value))
