"""Turning a failed program's exception into the exact fix. A small model can do little with a traceback."""

from __future__ import annotations

import ast
import contextlib
import copy
import datetime
import difflib
import itertools
import re
import sqlite3
from collections.abc import Iterable, Mapping
from types import TracebackType
from typing import Any

from semobj.errors import EvaluationError
from semobj.objects import members, words
from semobj.objects.kinds import is_a, is_iterator, is_scalar
from semobj.objects.outline import Loop
from semobj.objects.preview import clip
from semobj.objects.secrets import redact
from semobj.objects.sketch import Sketch
from semobj.objects.state import fields_of
from semobj.objects.summary import NUMBERS_AS_TEXT
from semobj.objects.units import is_unit
from semobj.sandbox.program import PROGRAM_FILE, Ran, run_program
from semobj.tools.code import Code, Finding, names_in, operand
from semobj.tools.completion import definition, with_definitions

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def run_with_hints(code: str, sketch: Sketch, structure_only: bool, variables: Mapping[str, object]) -> Ran:
    """Run a program in the child. Its error comes with a hint."""
    try:
        return run_program(code, variables)
    except EvaluationError as error:
        raise type(error)(explain(error, code, sketch, structure_only=structure_only).text) from None


def explain(error: EvaluationError, text: str, sketch: Sketch, *, structure_only: bool) -> Finding:
    """Say why the program failed, with a hint and perhaps the mended program. Call this in the child."""
    cause = error.__cause__
    said = f"{type(cause or error).__name__} (its message is not shared)" if structure_only else str(error)
    said = clip(redact(said), 400)
    hint = None
    if cause is not None:
        # A hint is a courtesy, and looking for one runs the subject's code, which may raise anything.
        with contextlib.suppress(Exception):
            hint = _Failure(cause, Code(text), sketch, structure_only).hint()
    if hint is None:
        return Finding(said, blocks=True)
    return Finding(f"{said}. {redact(hint.text)}", hint.fix, blocks=True, absent=hint.absent)


class _Failure:
    """An exception, with the expression that raised it and the values around it."""

    def __init__(self, error: BaseException, code: Code, sketch: Sketch, structure_only: bool) -> None:
        self._error, self._code, self._sketch, self._structure_only = error, code, sketch, structure_only
        entries = [entry for entry in _entries(error) if entry.tb_frame.f_code.co_filename == PROGRAM_FILE]
        frame = entries[-1].tb_frame
        self._scope = dict(frame.f_globals)
        for entry in entries:
            self._scope |= entry.tb_frame.f_locals
        span = next(itertools.islice(frame.f_code.co_positions(), entries[-1].tb_lasti // 2, None))
        self._node = code.at(span)

    def _value(self, node: ast.expr) -> Any:
        return eval(compile(ast.Expression(node), PROGRAM_FILE, "eval"), self._scope)

    def hint(self) -> Finding | None:
        error, node = self._error, self._node
        match error, node:
            case UnboundLocalError(), ast.Name(name) if mended := self._test_too_early(node, name):
                return mended
            case NameError(), ast.Name(name):
                return self._undefined(name)
            case AttributeError(), ast.Attribute(owner, name, ast.Load()):
                return self._missing(node, owner, name)
            case sqlite3.OperationalError(), _:
                return self._in_sql(str(error))
            case _, ast.Call(_, [ast.Constant(str()) as query, *_]) if is_a(
                error, "sqlalchemy.ArgumentError", "sqlalchemy.ObjectNotExecutableError"
            ):
                return self._write(query, f"sqlalchemy.text({ast.unparse(query)})")
            case KeyError() | TypeError() | IndexError(), ast.Subscript(owner, index) if not (
                isinstance(error, KeyError) and is_a(self._value(owner), "pandas._LocationIndexer")
            ):
                return self._bad_index(node, owner, self._value(index), index)
            case TypeError(), ast.Call(ast.Attribute() as stored, []) if "not callable" in str(error):
                return self._write(node, ast.unparse(stored))
            case TypeError(), ast.Call(ast.Name("len"), [lazy]) if is_iterator(self._value(lazy)):
                return self._write(node, f"len(list({ast.unparse(lazy)}))")
            case TypeError() | AttributeError(), ast.Compare(_, [ast.In() | ast.NotIn()], [text]) if any(
                field.code == f"str({ast.unparse(text)})" for field in self._sketch.fields
            ):
                return self._write(text, f"str({ast.unparse(text)})")
            case TypeError(), _ if "'str'" in str(error) and (mended := self._with_numbers()):
                return mended
            case TypeError(), ast.Compare(left, _, [right]) | ast.BinOp(left, _, right):
                return self._bad_operands(left, right)
            case StopIteration(), _:
                return Finding("Nothing met the condition of next(...).")
        return None

    def _write(self, node: ast.expr, text: str, *definitions: str) -> Finding:
        # A bare name may be bound rightly elsewhere in the program.
        code = self._code
        edited = (
            code.replaced((node, text))
            if isinstance(node, ast.Name)
            else code.replaced_everywhere(node, text)
        )
        mended = with_definitions(edited, list(definitions))
        before = "".join(f"Define `{line}`. " for line in definitions)
        return Finding(f"{before}Write `{text}` for `{ast.unparse(node)}`.", mended)

    def _with_numbers(self) -> Finding | None:
        """The program calculates with numbers that are stored as text."""
        for field in self._sketch.fields:
            if NUMBERS_AS_TEXT in field.note and f"float({field.code})" not in self._code.text:
                for node in self._code.nodes(ast.expr):
                    if ast.unparse(node) == field.code:
                        return self._write(node, f"float({field.code})")
        return None

    def _test_too_early(self, node: ast.expr, name: str) -> Finding | None:
        """A comprehension tests a variable that only a later `for` binds."""
        for outer in self._code.around(node):
            if isinstance(outer, ast.GeneratorExp | ast.ListComp | ast.SetComp) and name in names_in(
                outer.generators[-1].target
            ):
                mended = copy.deepcopy(outer)
                tests = [test for loop in mended.generators for test in loop.ifs]
                for loop in mended.generators:
                    loop.ifs = tests if loop is mended.generators[-1] else []
                return self._write(outer, ast.unparse(mended))
        return None

    def _undefined(self, name: str) -> Finding:
        bindings = self._sketch.bindings
        line = definition(name, self._code.text, bindings)
        if line is None and (loop := self._loop_called(name)) and name != loop.variable:
            line = f"{name} = {bindings[loop.name]}"
        # A field that no loop reaches, such as a local variable, may be meant by its bare name.
        loose = (field for field in self._sketch.fields if field.name == name and not field.in_loop)
        if line is None and (field := next(loose, None)) and "(" not in field.code:
            line = f"{name} = {field.code}"
        if line and line not in self._code.text:
            return Finding(f"Begin with `{line}`.", with_definitions(self._code.text, [line]))
        if loop := next((loop for loop in self._sketch.loops if loop.variable == name), None):
            return self._unbound_member(loop)
        return Finding(f"Nothing defines `{name}`; start from `obj`.")

    def _unbound_member(self, loop: Loop) -> Finding:
        """The program speaks of `outer` while it loops over the flat list of what the outers hold."""
        for inner in self._sketch.loops:
            held = inner.clauses.rpartition(" in ")[2]
            for each in self._code.nodes(ast.comprehension) if inner.outer == loop else ():
                if ast.unparse(each.iter) == held and any(one is self._node for one in ast.walk(each.iter)):
                    return self._write(each.iter, inner.name)
            if inner.outer == loop and inner.variable in self._scope and self._node:
                return self._write(self._node, *_owner_lookup(inner, loop, inner.variable))
        links = [
            link for link in self._sketch.links if link.target == loop and link.source.variable in self._scope
        ]
        if len(links) == 1 and self._node:
            return self._write(self._node, links[0].lookup(links[0].source.variable))
        return Finding(f"`{loop.variable}` exists only inside `{loop.clauses}`.")

    def _loop_called(self, name: str) -> Loop | None:
        asked = words.stems(name)
        return next((loop for loop in self._sketch.loops if asked == words.stems(loop.variable)), None)

    def _missing(self, node: ast.expr, owner: ast.expr, name: str) -> Finding:
        """Find the field that the program meant: on this object, one that it holds, or one that holds it."""
        value, reach = self._value(owner), operand(owner)
        if value is None:
            return self._skip_none(owner, node)
        if is_scalar(value):
            if mended := self._over_keys(owner):
                return mended
            if isinstance(value, str) and _ISO_DATE.match(value) and hasattr(datetime.datetime, name):
                return self._write(owner, f"datetime.fromisoformat({reach})")
            if isinstance(value, str) and name == "name":
                return self._write(node, reach)
            return Finding(f"`{reach}` is a plain {type(value).__name__}.")
        if (
            isinstance(value, list)
            and name == "values"
            and isinstance(call := next(self._code.around(node)), ast.Call)
        ):
            return self._write(call, reach)

        if name == "dt" and is_a(value, "pandas.Series") and value.dtype.kind == "O":
            return self._write(owner, f"pd.to_datetime({reach}, format='ISO8601')")
        if any(field.name == name and "not on all" in field.note for field in self._sketch.fields):
            optional = (
                f"{reach}.get({name!r})"
                if isinstance(value, Mapping)
                else f"getattr({reach}, {name!r}, None)"
            )
            if self._is_peer_of_holders(value, name):
                return self._write(node, optional)

        own = self._parts(value)
        if exact := own.get(name) or own.get(f"_{name}") or own.get(name.lstrip("_")):
            return self._write(node, reach + exact)
        if len(below := list(self._routes(value, name))) == 1:
            route = self._write(node, reach + below[0])
            # A nested dict is part of its record, but another object's field may mean something else.
            is_same_thing = below[0].startswith("[") or self._is_named_in_question(below[0])
            return route if is_same_thing else Finding(f"Only `{reach}{below[0]}` exists.")
        if reach == "obj" and (loop := self._loop_called(name)) and name != loop.variable:
            return self._write(node, self._sketch.bindings[loop.name])
        if elsewhere := self._above(node, value, name, reach) or self._within(owner, value, name):
            return elsewhere
        links = [
            one for one in self._sketch.links if own.keys() <= one.source.fields and name in one.target.fields
        ]
        if own and len(links) == 1:
            step = f"[{name!r}]" if isinstance(value, Mapping) else f".{name}"
            return self._write(node, links[0].lookup(reach) + step)
        if near := _near(name, own):
            if _is_same_name(name, near):
                return self._write(node, reach + own[near])
            return Finding(f"There is no `{name}`. The nearest name is `{near}`, which may be another thing.")

        places = [field.code for field in self._sketch.fields if field.name.lstrip("_") == name.lstrip("_")]
        if places:
            return Finding(f"`{name}` is found at {' and '.join(f'`{place}`' for place in places[:3])}.")
        listed = ", ".join([field for field in own if not field.startswith("__")][:15])
        has = f" `{reach}` has: {listed}." if listed else ""
        return Finding(f"There is no `{name}`.{has}", absent=name)

    def _is_peer_of_holders(self, value: Any, name: str) -> bool:
        """Tell whether the record is of the kind that sometimes has this field."""
        fields = self._sketch.fields
        holders = {one.code[: one.code.rfind(name)] for one in fields if one.name == name}
        beside = {one.name for one in fields if one.code[: one.code.rfind(one.name)] in holders}
        public = {own for own in self._parts(value) if not own.startswith("_")}
        return 2 * len(public & beside) >= len(public)

    def _is_named_in_question(self, route: str) -> bool:
        """Tell whether the question speaks of the inner object, or of a value of the field."""
        inner, _, field = route.rpartition(".")
        has_value = any(place.endswith(f".{field}") for one in self._sketch.mentions for place in one.places)
        return has_value or bool(words.stems(inner) & words.stems(self._sketch.question))

    def _parts(self, value: Any) -> dict[str, str]:
        """Map the names of a record's fields to the code that reads them."""
        keyed = isinstance(value, Mapping) or is_a(value, "pandas.DataFrame")
        if not keyed:
            return {name: f".{name}" for name in [*fields_of(value), *members.properties_of(type(value))]}
        # Keys that the sketch did not take for names are data.
        names = {field.name for field in self._sketch.fields}
        keys = (key for key in itertools.islice(value, 1000) if isinstance(key, str))
        return {key: f"[{key!r}]" for key in keys if key in names or not self._structure_only}

    def _routes(self, value: Any, name: str, depth: int = 2) -> Iterable[str]:
        for field, step in self._parts(value).items():
            inner = value[field] if step.startswith("[") else fields_of(value).get(field)
            if (
                is_scalar(inner)
                or isinstance(inner, list | tuple | set)
                or type(inner) is type(value) is not dict
            ):
                continue
            if last := self._parts(inner).get(name):
                yield step + last
            elif depth > 1 and isinstance(inner, dict):
                yield from (step + route for route in self._routes(inner, name, depth - 1))

    def _above(self, node: ast.expr, value: Any, name: str, reach: str) -> Finding | None:
        own = self._parts(value).keys()
        for inner in self._sketch.loops:
            if not inner.outer or not own or not own <= inner.fields:
                continue
            outer = inner.outer
            code = next(
                (
                    f.code
                    for f in self._sketch.fields
                    if f.name == name and re.match(rf"{outer.variable}\b", f.code)
                ),
                None,
            )
            if code or name == outer.variable:
                lookup, table = _owner_lookup(inner, outer, reach)
                return self._write(node, lookup + (code or "").removeprefix(outer.variable), table)
        return None

    def _within(self, member: ast.expr, value: Any, name: str) -> Finding | None:
        """The program takes the holders for what they hold, as in `for page in books`."""
        own = self._parts(value).keys()
        for inner in self._sketch.loops:
            outer = inner.outer
            if (
                not (outer and own <= outer.fields and name in inner.fields)
                or ast.unparse(member) != inner.variable
            ):
                continue
            for source in self._sources_of(member):
                step = inner.clauses.removeprefix(outer.clauses)
                text = f"[{inner.variable} for {outer.variable} in {ast.unparse(source)}{step}]"
                return Finding(f"Loop over `{text}`.", self._code.replaced((source, text)))
        return None

    def _sources_of(self, member: ast.expr) -> list[ast.expr]:
        """Find what the variable loops over, in a `for` or as the parameter of a `key=`."""
        loops = (node for node in ast.walk(self._code.tree) if isinstance(node, ast.For | ast.comprehension))
        calls = (node for node in self._code.around(member) if isinstance(node, ast.Call))
        return [
            *(loop.iter for loop in loops if ast.unparse(loop.target) == ast.unparse(member)),
            *(call.args[0] for call in calls if call.keywords and call.args),
        ]

    def _over_keys(self, member: ast.expr) -> Finding | None:
        """The program loops over a dict's keys and takes them for its values."""
        for source in self._sources_of(member):
            if isinstance(self._value(source), dict):
                text = f"{operand(source)}.values()"
                return Finding(f"Loop over `{text}`.", self._code.replaced((source, text)))
        return None

    def _bad_index(self, node: ast.expr, owner: ast.expr, key: Any, index: ast.expr) -> Finding | None:
        value = self._value(owner)
        if "unhashable" in str(self._error):
            own = self._parts(key).keys()
            for loop in self._sketch.loops:
                for field in self._sketch.naming_fields(loop) if own and own <= loop.fields else ():
                    text = operand(index) + field.code.removeprefix(loop.variable)
                    return self._write(node, f"{operand(owner)}[{text}]")
            return Finding(f"A {type(key).__name__} cannot be a key; use one of its fields.")
        if isinstance(value, list) and not is_scalar(key) and any(item is key for item in value):
            return self._write(node, operand(index))
        if isinstance(value, list) and isinstance(key, str) and value:
            fields = {step for item in value[:5000] for step in self._holding(item, key)}
            if len(fields) == 1:
                test = f"one{fields.pop()} == {ast.unparse(index)}"
                return self._write(node, f"next(one for one in {operand(owner)} if {test})")
            return Finding(f"`{operand(owner)}` is a list; loop over it.")
        if isinstance(key, str) and isinstance(index, ast.Constant):
            return self._missing(node, owner, key)
        return None

    def _holding(self, record: Any, wanted: str) -> Iterable[str]:
        stored = record if isinstance(record, dict) else fields_of(record)
        return (
            step
            for name, step in self._parts(record).items()
            if isinstance(stored.get(name), str) and stored[name] == wanted
        )

    def _bad_operands(self, left: ast.expr, right: ast.expr) -> Finding | None:
        for one, other in ((left, right), (right, left)):
            value = self._value(one)
            if value is None and self._node:
                return self._skip_none(one, self._node)
            if isinstance(value, str) and isinstance(moment := self._value(other), datetime.date):
                kind = "datetime" if isinstance(moment, datetime.datetime) else "date"
                return self._write(one, f"{kind}.fromisoformat({ast.unparse(one)})")
        return None

    def _skip_none(self, optional: ast.expr, failed: ast.expr) -> Finding:
        guard = f"{operand(optional)} is not None"
        advice = f"`{ast.unparse(optional)}` is None for some; test `{guard}` first."
        # Where a false test keeps or counts an item, whether None belongs there is for the model to say.
        inverting = (ast.Not, ast.Continue, ast.Break, ast.IfExp, ast.Delete)
        everything = list(ast.walk(self._code.tree))
        replaces = any(
            isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Name) for node in everything
        )
        if replaces or any(
            isinstance(node, inverting) or getattr(node, "orelse", None) for node in everything
        ):
            return Finding(advice)
        for node in (failed, *self._code.around(failed)):
            if isinstance(node, ast.Compare) and not isinstance(node.ops[0], ast.NotEq | ast.NotIn):
                return Finding(advice, self._code.replaced((node, f"({guard} and {ast.unparse(node)})")))
            if isinstance(node, ast.AugAssign) and names_in(optional):
                return Finding(advice, self._code.replaced((node, f"if {guard}: {ast.unparse(node)}")))
        return Finding(advice)

    def _in_sql(self, message: str) -> Finding | None:
        if not (found := re.match(r"no such (?:column|table): (?:\w+\.)?(.+)", message)):
            return None
        places = [field.code for field in self._sketch.fields if field.name == found[1]]
        if places:
            return Finding(f"`{found[1]}` is {' and '.join(places)}; join that table.")
        return Finding(f"No table has `{found[1]}`.", absent=found[1])


def _entries(error: BaseException) -> Iterable[TracebackType]:
    entry = error.__traceback__
    while entry:
        yield entry
        entry = entry.tb_next


def _owner_lookup(inner: Loop, outer: Loop, member: str) -> tuple[str, str]:
    """Return the code that finds the holder of a member, and the table that it needs."""
    table = f"{outer.variable}_of"
    return f"{table}[id({member})]", f"{table} = {{id({inner.variable}): {outer.variable} {inner.clauses}}}"


def _is_same_name(written: str, real: str) -> bool:
    """Tell whether the names differ only in their form, or by a unit after the real one."""
    *measure, unit = words.split(real)
    adds_unit = is_unit(unit) and measure == words.split(written)
    return adds_unit or [*map(words.stem, words.split(written))] == [*map(words.stem, words.split(real))]


def _near(name: str, known: Iterable[str]) -> str | None:
    """Find the one field that is the name in another form or with a slip of the pen."""
    same = [field for field in known if words.stems(field) == words.stems(name) != set()]
    longer = [field for field in known if field.lstrip("_").startswith(f"{name}_")]
    found = same or longer or difflib.get_close_matches(name, list(known), 2, 0.88)
    return found[0] if len(found) == 1 else None
