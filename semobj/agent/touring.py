"""A guided tour of the subject's source, as the answer to a question in a conversation."""

import os

from semobj.agent.events import Status
from semobj.agent.inquiry import Inquiry, Work
from semobj.agent.strategy import Proposal
from semobj.agent.trial import Trial
from semobj.errors import CannotAnswer, UsageError
from semobj.generators import relay


def take_tour(question: str, inquiry: Inquiry) -> Work:
    """Search the source with what is left of the budget. The answer's value is the `Tour`."""
    from semobj.tours.forager import touring

    left = inquiry.limits_left(inquiry.requests_left)
    search = touring(inquiry.subject, question, left, inquiry.model)
    try:
        tour = yield from relay(search, lambda step: [Status(step)] if isinstance(step, str) else [])
    except UsageError as error:  # Such as a subject without source.
        raise CannotAnswer(str(error)) from None
    inquiry.budget.spend(tour.usage)
    if not tour.stops:
        raise CannotAnswer(" ".join([tour.summary, *tour.remarks]).strip() or "The tour found no such place.")
    stops = [
        f"{number}. `{stop.function}` ({os.path.basename(stop.file)}:{stop.line}): {stop.note}"
        for number, stop in enumerate(tour.stops, 1)
    ]
    text = "\n\n".join(filter(None, [tour.summary, "\n".join(stops), *tour.remarks]))
    return Proposal(Trial("", value=tour, preview=text), text, "explained")
