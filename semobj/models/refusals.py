"""Make sense of a server's error response: adapt the request, wait and retry, or explain."""

import re
from collections.abc import Collection

import httpx2

from semobj.errors import ModelError
from semobj.models.dialect import error_words
from semobj.models.endpoint import Endpoint

_NO_CREDIT = re.compile(
    r"insufficient_quota|exceeded your current quota|billing|credit balance", re.IGNORECASE
)
_TOO_LONG = re.compile(r"context[ _](length|size|window)|prompt is too long", re.IGNORECASE)


def refused_wish(response: httpx2.Response, wishes: Collection[str]) -> str | None:
    """Return the first of `wishes` that the server names in refusing a request."""
    if response.status_code not in (400, 422) or _TOO_LONG.search(response.text):
        return None
    return next((word for word in re.findall(r"\w+", response.text) if word in wishes), None)


def retry_delay(response: httpx2.Response, attempt: int) -> float | None:
    """Return the seconds to wait before another attempt, or None when waiting would not help."""
    if response.status_code not in (408, 429, 500, 502, 503, 504, 529) or _NO_CREDIT.search(response.text):
        return None
    advice = response.headers.get("Retry-After", "")
    return float(advice) if re.fullmatch(r"\d+(\.\d+)?", advice) else 0.5 * 2.0**attempt


def explain(response: httpx2.Response, endpoint: Endpoint) -> ModelError:
    try:
        words = endpoint.quote(error_words(response.json()))
    except ValueError:
        words = "a web page" if response.text.lstrip().startswith("<") else endpoint.quote(response.text)
    status = response.status_code
    if status == 402 or _NO_CREDIT.search(response.text):
        cause, advice = (
            "says that your quota is used up",
            'Add credit, or use semobj.configure(model="local").',
        )
    elif status in (401, 403) or re.search(r"api[ _]key", words, re.IGNORECASE):
        cause = "refused the API key" if endpoint.key else "wants an API key"
        variable = "OPENAI_API_KEY" if endpoint.openai_environment else "SEMOBJ_API_KEY"
        advice = f"Set {variable}, or use semobj.configure(api_key=...)."
    elif _TOO_LONG.search(response.text):
        cause, advice = (
            "finds the prompt too long",
            "Start a new conversation, or enlarge the model's context.",
        )
    elif status in (404, 405) or response.is_redirect:
        cause = f"does not serve {endpoint.model} at this address"
        advice = "Check the settings model, api and base_url, which usually ends in /v1."
    elif status == 429:
        cause, advice = "limits your rate", "Wait a little and ask again."
    elif status >= 500:
        cause, advice = "failed", "Ask again later."
    else:
        cause, advice = (
            "refused the request",
            "Check the settings model and api; the model must support tools.",
        )
    return ModelError(f"{endpoint.host} {cause} (HTTP {status}: {words or 'no reason given'}). {advice}")
