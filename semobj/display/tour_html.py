"""A tour in a notebook, with a stepper that needs neither a kernel nor a script.

Each step holds the next inside a closed `<details>`. The style sheet turns those into Back and Next, and
shows one step at a time. An untrusted notebook loses it, and there the steps unfold below one another.
"""

from semobj.display import tour as parts
from semobj.display.html import html
from semobj.tours.tour import Stop, Tour

_STYLE = """<style>
.semobj-walk { position: relative; padding-top: 2.6em }
.semobj-walk summary { position: absolute; top: .4em; left: 6.5em; width: 5.5em; display: block;
  padding: .15em 0; text-align: center; user-select: none;
  border: 1px solid rgba(128,128,128,.6); border-radius: 4px }
.semobj-walk summary::-webkit-details-marker { display: none }
.semobj-walk summary::before { content: "Next" }
.semobj-walk summary > span { display: none }
.semobj-walk details[open] > summary { left: 0 }
.semobj-walk details[open] > summary::before { content: "Back" }
.semobj-walk details:has(details[open]) > summary, .semobj-step:has(+ details[open]) { display: none }
.semobj-count { position: absolute; top: .6em; left: 13em }
</style>"""


def stepper(tour: Tour) -> str:
    stops = "".join(
        f'<div style="margin-top:12px">{html(parts.of_stop(stop, number))}{_walkthrough(stop)}</div>'
        for number, stop in enumerate(tour.stops, 1)
    )
    ending = f'<div style="margin-top:12px">{html(parts.of_ending(tour))}</div>'
    return f"<div>{_STYLE}{html([parts.of_summary(tour)])}{stops}{ending}</div>"


def _walkthrough(stop: Stop) -> str:
    if (count := len(stop.path)) < 2:
        return ""
    steps = ""
    for index in reversed(range(count)):
        later = steps and _folded("<span>Next step</span>", steps)
        label = f'<div class="semobj-count" style="opacity:0.7">Step {index + 1} of {count}</div>'
        steps = f'<div class="semobj-step">{label}{html(parts.of_step(stop, index))}</div>{later}'
    walk = f'<div class="semobj-walk" style="margin-left:1.2em">{steps}</div>'
    return _folded(f"Walk there from the start, in {count} steps", walk)


def _folded(summary: str, content: str) -> str:
    return f'<details><summary style="cursor:pointer;color:#2f81d6">{summary}</summary>{content}</details>'
