"""Running a job where it cannot change the caller's objects."""

import contextlib
import sys
from collections.abc import Callable, Mapping
from typing import Any, Literal, cast

from semobj.config import Settings
from semobj.errors import UsageError
from semobj.sandbox.child import Live, Task
from semobj.sandbox.identity import glance
from semobj.sandbox.limits import Deadlocked
from semobj.sandbox.masking import masker
from semobj.sandbox.unisolated import run_unisolated

Mode = Literal["fork", "copy", "none"]

_HANG_AFTER_FORK = frozenset({"polars", "jax", "jaxlib", "tensorflow"})


def run_isolated[T](
    job: Callable[[dict[str, Any]], T],
    variables: Mapping[str, object],
    settings: Settings,
    *,
    live: Live = False,
    masked: bool = True,
    code: str | None = None,
    hurried: bool = False,
) -> T:
    """Run `job` on a private view of the variables, and return its result. The job may run more than once.

    With `live`, whatever the result holds of the variables' graph comes back as the very object;
    "surely" says that it will hold some. With `masked`, the job sees masks for secrets. `code` is the
    model's snippet that the job will run, which a person must approve if there is no isolation.
    With `hurried`, a forked child that has replied may still be ending when this returns.

    A `SemobjError` of the job's is raised as it is. Any other exception, a crash or the deadline is an
    `EvaluationError`.
    """
    task = Task(job, dict(variables), settings.timeout, live, masker() if masked else None, hurried)
    nearby, whole = glance(variables.values())
    mode = _choose(nearby, settings)
    if mode == "none":
        return cast(T, run_unisolated(task, code))
    if mode == "fork":
        from semobj.sandbox.forking import run_forked

        # Unless a fork was asked for, one that waits for a thread of ours gives way to a copy.
        with contextlib.suppress(*[] if settings.isolation else [Deadlocked]):
            return cast(T, run_forked(task, nearby, whole, code))
    from semobj.sandbox.copying import run_copied

    return cast(T, run_copied(task))


def mode_for(variables: Mapping[str, object], settings: Settings) -> Mode:
    """Return the kind of isolation that these variables get."""
    return _choose(glance(variables.values())[0], settings)


def guards_in_force() -> list[str]:
    """Name the guards that `fork` and `copy` have on this system."""
    names = ["audit hook"]
    if sys.platform == "linux":
        from semobj.sandbox.kernel import kernel_guards

        guards = kernel_guards()
        names += ["seccomp"] * bool(guards.calls) + ["Landlock"] * bool(guards.files)
    return names


def _choose(nearby: dict[int, object], settings: Settings) -> Mode:
    if settings.isolation == "fork" and sys.platform != "linux":
        raise UsageError('isolation="fork" needs Linux. Use isolation="copy", which is the default here.')
    if settings.isolation:
        return settings.isolation
    packages = {str(kind.__module__).partition(".")[0] for kind in set(map(type, nearby.values()))}
    return "fork" if sys.platform == "linux" and packages.isdisjoint(_HANG_AFTER_FORK) else "copy"
