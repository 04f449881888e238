"""Describing a list of a library's objects by the expressions that read them."""

import contextlib
import sys
from collections.abc import Generator, Iterator, Sequence

from semobj.objects import words
from semobj.objects.adapters.registry import Column, Name, Part, stride


def value_of(expression: str, **variables: object) -> object:
    """Evaluate one of an adapter's own expressions, which may name any module that is loaded."""
    return eval(expression, {**sys.modules, **variables})


def named(name: str, source: str, code: str) -> Generator[Name, None, str]:
    """Return how to refer to `source`: by a short name if `code` is the subject, since that is unique."""
    if code != "obj":
        return source
    yield Name(name, source)
    return name


def readings(fields: Sequence[str], owner: object, code: str) -> Iterator[Column]:
    """Yield the fields, in which `@` stands for the owner, but for any that cannot be read."""
    for field in fields:
        expression, _, note = field.partition("  # ")
        with contextlib.suppress(Exception):
            value = value_of(expression.replace("@", "owner"), owner=owner)
            yield Column(expression.replace("@", code), [value], note=note, minor=value == [])


def records(variable: str, listing: str, owner: object, code: str, fields: Sequence[str]) -> Iterator[Part]:
    """Yield a loop over `listing`, in which `@` stands for the owner. In a field, it stands for a member.

    A field may end in `  # note`. The sketch shows the very expressions that were run.
    """
    name = words.plural(variable.rstrip("_"))
    members = value_of(listing.replace("@", "owner"), owner=owner)
    assert isinstance(members, list)
    yield Name(name, listing.replace("@", code))
    if not members:
        yield Column(name, (), note="empty list")
    yield from columns(variable, members, fields, f"for {variable} in {name}:  # {len(members)}")


def columns(
    variable: str, members: Sequence[object], fields: Sequence[str], heading: str, *, complete: bool = True
) -> Iterator[Column]:
    step = stride(len(members), 1000)
    for field in fields:
        expression, _, note = field.replace("@", variable).partition("  # ")
        read, values = eval(f"lambda {variable}: {expression}", dict(sys.modules)), []
        for member in members[::step]:
            with contextlib.suppress(Exception):
                values.append(read(member))
        if any(value not in ([], None) for value in values):
            yield Column(expression, values, under=heading, note=note, complete=complete and step == 1)
