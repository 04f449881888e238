"""What a request cost, by the server's usage and the price list that genai-prices ships."""

from semobj.models.dialect import Received
from semobj.models.endpoint import Endpoint


def cost_of(received: Received, endpoint: Endpoint) -> float | None:
    """Return US dollars, or None when the price or the usage is unknown."""
    if endpoint.is_loopback:  # The list would price an open model by its name, wherever it runs.
        return 0.0
    if not received.input_tokens:
        return None
    import genai_prices

    try:
        usage = genai_prices.Usage(
            input_tokens=received.input_tokens,
            cache_read_tokens=received.cached_tokens,
            cache_write_tokens=received.cache_write_tokens,
            output_tokens=received.output_tokens,
        )
        return float(
            genai_prices.calc_price(usage, endpoint.model, provider_api_url=endpoint.url).total_price
        )
    except LookupError, ValueError:
        return None
