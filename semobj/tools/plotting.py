"""Running a program that draws with matplotlib, and bringing its figure out of the sandbox as a picture."""

import importlib.util
import io
import os
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semobj.errors import CannotAnswer, EvaluationError
from semobj.objects.sketch import Sketch
from semobj.tools.hints import run_with_hints
from semobj.tools.workbench import Workbench

_DRAWS = re.compile(
    r"\bplt\.|^\s*(import|from) (matplotlib|seaborn)|\.(plot(\.\w+)?|hist|boxplot)\(", re.MULTILINE
)


@dataclass(frozen=True, repr=False)
class Picture:
    """A plot. A notebook shows it by itself."""

    png: bytes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a PNG file."""
        Path(path).write_bytes(self.png)

    def _repr_png_(self) -> bytes:
        return self.png

    def __repr__(self) -> str:
        width, height = (int.from_bytes(self.png[start : start + 4]) for start in (16, 20))
        return f"<Picture, {width} x {height}>"


def draws(code: str) -> bool:
    return bool(_DRAWS.search(code))


def with_pyplot(code: str) -> str:
    """Add the import that a model takes for granted."""
    is_missing = "plt." in code and not re.search(r"\bas plt\b", code)
    return f"import matplotlib.pyplot as plt\n{textwrap.dedent(code).strip()}" if is_missing else code


def require_matplotlib() -> None:
    if importlib.util.find_spec("matplotlib") is None:
        raise CannotAnswer("A plot needs matplotlib. Install it, or ask for the figures.")


def draw(code: str, bench: Workbench) -> Picture:
    """Run the code, and return the figure that it drew last."""
    require_matplotlib()
    # The first import writes a cache of fonts, which the sandbox would refuse.
    importlib.import_module("matplotlib.figure")
    return Picture(bench.run(_png, code, bench.settings.isolation != "none", code=code))


def _png(
    code: str, is_isolated: bool, sketch: Sketch, structure_only: bool, variables: dict[str, Any]
) -> bytes:
    import matplotlib.pyplot as plt

    if is_isolated:  # A notebook's or a window's back end would talk to a screen that is not here.
        plt.switch_backend("agg")
    earlier = set(plt.get_fignums())
    blank = plt.figure()  # so that the code does not draw into a figure of the user's
    try:
        value = run_with_hints(code, sketch, structure_only, variables).value
        figure = getattr(value, "figure", None)
        figure = figure if isinstance(figure, type(blank)) else plt.gcf()
        if not any(axes.has_data() for axes in figure.axes):
            raise EvaluationError("The code drew nothing.")
        figure.savefig(file := io.BytesIO(), format="png", dpi=110, bbox_inches="tight", facecolor="white")
        return file.getvalue()
    finally:  # Without isolation, this is the user's own pyplot.
        for number in set(plt.get_fignums()) - earlier:
            plt.close(number)
