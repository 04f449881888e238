"""XML elements, which keep their content where no field shows it."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from semobj.objects.adapters.registry import SAMPLE_SIZE, Column, Part, adapter
from semobj.objects.words import identifier


@adapter("xml.Element", "xml.ElementTree", "lxml._Element")
def element(root: Any, code: str) -> Iterator[Part]:
    yield "XML tree"
    found = list(itertools.islice(root.iter(), SAMPLE_SIZE))
    by_tag = defaultdict(list)
    for one in found:
        if isinstance(one.tag, str):  # not a comment
            by_tag[one.tag].append(one)
    for tag, elements in by_tag.items():
        name = f"{identifier(tag.rpartition('}')[2])}_element"
        children = dict.fromkeys(child.tag for one in elements[:50] for child in one if child.tag in by_tag)
        columns = {
            f"{name}.get({key!r})": [one.get(key) for one in elements]
            for key in dict.fromkeys(key for one in elements for key in one.attrib)
        }
        columns |= {f"{name}.find({child!r})": [] for child in itertools.islice(children, 30)}
        if any(one.text is not None and str(one.text).strip() for one in elements):
            columns[f"{name}.text"] = [one.text for one in elements]
        loop = f"for {name} in {code}.iter({tag!r}):"
        for expression, values in (columns or {name: []}).items():
            yield Column(expression, values, under=loop, complete=len(found) < SAMPLE_SIZE)
