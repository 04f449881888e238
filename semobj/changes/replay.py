"""Moving live objects from one state to another, all of them or none."""

import contextlib
from collections.abc import Iterable

from semobj.changes.facets.containers import DictItems, SetItems
from semobj.changes.facets.databases import DATABASE
from semobj.changes.snapshot import Transition
from semobj.errors import ChangeError


def reverse(transitions: Iterable[Transition]) -> list[Transition]:
    return [one._replace(before=one.after, after=one.before) for one in transitions]


def replay(transitions: list[Transition]) -> None:
    # Keys are hashed once their attributes are in place. Databases come last, as others can see a commit.
    ordered = sorted(transitions, key=lambda one: isinstance(one.facet, DictItems | SetItems))
    memory = [one for one in ordered if one.facet is not DATABASE]
    databases = [one for one in ordered if one.facet is DATABASE]
    begun = []
    try:
        for one in memory:
            begun.append(one)
            one.facet.move(one.target, one.before, one.after)
        for target, facet, _, after in memory:
            if not facet.still_has(target, after):
                raise ChangeError(f"the {type(target).__name__} would not end up as previewed")
        for one in databases:
            one.facet.move(one.target, one.before, one.after)
            begun.append(one)
    except BaseException:
        for target, facet, before, after in reverse(begun):
            with contextlib.suppress(Exception):  # The one that refused the change may refuse this too.
                facet.move(target, before, after)
        raise
