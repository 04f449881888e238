"""Questions about code, which are answered with a tour."""

from collections.abc import Callable, Mapping

from semobj import config
from semobj.models.choice import choose_model
from semobj.proxy import unwrap
from semobj.tours.driving import Search, drive
from semobj.tours.forager import touring
from semobj.tours.tour import Progress, Tour
from semobj.tracing.example import names_in_force

Namespace = Mapping[str, object]


def tour(
    start: object,
    question: str,
    example: object = None,
    *,
    namespace: Namespace | None = None,
    observe: Callable[[Progress], object] | None = None,
) -> Tour:
    """Find where something happens in the code around `start`, and the way there.

        tour(Logger.info, "where is a record dropped?")
        tour(("shop/prices.py", 40), "how does this value get here?", example="total(cart)")

    `start` is a function, class, module or live object, its name, or a file and a line. An `example` is
    Python over `namespace` (by default your own variables), or a function without arguments. It runs in
    isolation. `observe` is handed each status and preliminary tour. Ctrl-C returns what was found.
    """
    return drive(exploring(start, question, example, names_in_force(namespace)), observe)


def why(
    example: object,
    question: str,
    namespace: Namespace | None = None,
    *,
    observe: Callable[[Progress], object] | None = None,
) -> Tour:
    """Run an example in isolation, and find the cause of what the question asks about.

        why("total(cart)", "why is it negative?", namespace=globals())

    The first stop is the cause, with the values that were observed there. The other arguments are as
    for `tour`.
    """
    return drive(explaining(example, question, names_in_force(namespace)), observe)


def explaining(example: object, question: str, namespace: Namespace) -> Search:
    """The work of `why`, for a front end that shows it."""
    from semobj.agent.debugging.diagnosis import diagnosing

    settings = config.current()
    return diagnosing(example, question, namespace, settings, choose_model(settings))


def exploring(start: object, question: str, example: object, namespace: Namespace) -> Search:
    """The work of `tour`, for a front end that shows it."""
    settings = config.current()
    return touring(unwrap(start), question, settings, choose_model(settings), example, namespace)
