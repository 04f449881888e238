"""Ranking and sampling texts by their meaning, or by their words where there is no embedding model."""

from collections.abc import Callable, Sequence
from typing import Any

from semobj.objects import words

Embed = Callable[[Sequence[str]], Any]
"""Returns an array with a unit vector for each text, or None if it has no model."""

_SHARPNESS = 5
"""The power to which a cluster's nearness to the query is raised."""


def by_words(texts: Sequence[str]) -> None:
    """The `Embed` of a caller without a model."""


def relevance(query: str, texts: Sequence[str], embed: Embed) -> list[float]:
    """Return how near each text is to the query, from about 0 to 1."""
    vectors = _vectors([query, *texts], embed)
    return list(map(float, vectors[1:] @ vectors[0]))


def diverse_sample(texts: Sequence[str], query: str, most: int, embed: Embed) -> list[int]:
    """Cluster the texts and choose among the clusters, favouring those near the query. Returns positions.

    Seats go to clusters as votes go to parties, so the same input always gives the same sample.
    """
    import numpy as np

    if not texts:
        return []
    vectors = _vectors([query, *texts], embed)
    points = vectors[1:]
    nearness = points @ vectors[0] if words.stems(query) else np.zeros(len(texts))
    clusters = [sorted(members, key=lambda one: -nearness[one]) for members in _clusters(points, most)]
    seats = [
        (((1 + nearness[member]) / 2) ** _SHARPNESS / (1 + 2 * place), member)
        for members in clusters
        for place, member in enumerate(members)
    ]
    return [member for _, member in sorted(seats, key=lambda seat: (-seat[0], seat[1]))[:most]]


def _clusters(points: Any, most: int) -> list[list[int]]:
    """Group the points around centres that lie as far apart as they can, so that a rare kind gets its own."""
    centres = [0]
    likeness = points @ points[0]
    while len(centres) < most and likeness[farthest := int(likeness.argmin())] < 0.95:
        centres.append(farthest)
        likeness = likeness.clip(points @ points[farthest])
        likeness[farthest] = 1  # a text without words is like nothing, not even itself
    homes = (points @ points[centres].T).argmax(axis=1)
    return [(homes == home).nonzero()[0].tolist() for home in range(len(centres))]


def _vectors(texts: Sequence[str], embed: Embed) -> Any:
    """Join words and meaning: a name that matches exactly counts for more than an embedding can tell."""
    import numpy as np

    stems = [{stem for stem in words.stems(text) if not stem.isdigit()} for text in texts]
    columns = {stem: column for column, stem in enumerate(sorted(set().union(*stems)))}
    counts = np.zeros((len(texts), len(columns)), dtype=np.float32)
    for row, own in enumerate(stems):
        counts[row, [columns[stem] for stem in own]] = 1
    counts *= np.log((1 + len(texts)) / counts.sum(axis=0))
    counts /= np.linalg.norm(counts, axis=1, keepdims=True).clip(1e-9)
    meanings = embed([" ".join(words.split(text)) for text in texts])
    return counts if meanings is None else np.hstack([counts, meanings]) / np.sqrt(2)
