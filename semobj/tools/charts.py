"""Writing the lines that draw a computed series, for a model that is too small to be trusted with them."""

import datetime
import numbers
from typing import Any

from semobj.objects.kinds import is_a

STYLES = ("histogram", "bar", "line", "pie", "scatter")
_MOST_BARS = 30


def drawing_of(value: Any, style: str) -> str:
    """Return the lines that draw `data` in the style that was asked for, or in one that suits it."""
    if is_a(value, "pandas.NDFrame"):
        is_labelled = len(value) <= _MOST_BARS and not is_a(value.index, "pandas.DatetimeIndex")
        if style == "scatter" and value.ndim == 2 and value.shape[1] == 2:
            return "data.plot.scatter(*data.columns)"
        kind = {"histogram": "hist", "scatter": "line"}.get(style, style) or (
            "bar" if is_labelled else "line"
        )
        return f"data.plot(kind={kind!r})"
    if isinstance(value, list) and value and all(type(one) is tuple and len(one) == 2 for one in value):
        lead, labels, amounts = "labels, amounts = zip(*data)", *zip(*value, strict=True)
    elif isinstance(value, dict) and value:
        lead, labels, amounts = "labels, amounts = zip(*data.items())", tuple(value), tuple(value.values())
    elif isinstance(value, list) or is_a(value, "numpy.ndarray"):
        is_numeric = len(value) and all(isinstance(one, numbers.Number) for one in value)
        return ("plt.plot(data)" if style == "line" else "plt.hist(data)") if is_numeric else ""
    else:
        return ""
    if not all(isinstance(one, numbers.Number) for one in amounts):
        return ""
    is_ordered = all(isinstance(one, numbers.Real | datetime.date) for one in labels)
    lead = lead.replace("(*", "(*sorted(") + ")" if is_ordered else lead
    if style in ("pie", "histogram", "scatter"):
        call = {
            "pie": "pie(amounts, labels=labels)",
            "histogram": "hist(amounts)",
            "scatter": "scatter(labels, amounts)",
        }
        return f"{lead}\nplt.{call[style]}"
    if style == "line" or (not style and is_ordered and len(labels) > _MOST_BARS):
        return f"{lead}\nplt.plot(labels, amounts)"
    return f"{lead}\nplt.bar([str(label) for label in labels], amounts)\nplt.xticks(rotation=45, ha='right')"
