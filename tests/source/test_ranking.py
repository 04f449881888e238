import random

import numpy as np
import pytest

from semobj.source import usages
from semobj.source.ranking import by_words, diverse_sample, relevance


def by_topic(texts):
    """An embedding that knows two topics, each by words that the other texts need not share."""
    topics = [("broken", "damaged"), ("mail", "postage")]
    rows = np.array([[any(word in text for word in topic) for topic in topics] + [0.1] for text in texts])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


@pytest.mark.parametrize(("query", "first"), [("broken", "refund_damaged"), ("mail", "postage")])
def test_an_embedding_finds_a_caller_that_shares_no_word_with_the_query(shop, query, first):
    assert (
        usages("total", query, shop).sample(by_topic).partition("Uses of")[2].splitlines()[1].endswith(first)
    )


def test_a_rare_kind_is_sampled_beside_many_of_one_kind():
    texts = [f"print(report {number})" for number in range(50)] + ["refund(order)", "ship(parcel)"]
    assert {50, 51} < set(diverse_sample(texts, "", 3, by_words))
    assert diverse_sample(texts, "parcel", 3, by_words)[0] == 51


@pytest.mark.parametrize("seed", range(20))
def test_a_sample_is_full_and_has_no_repeats(seed):
    rng = random.Random(seed)
    pool = ["", "(", "mail", "broken", "order", "the", "\udc80"]
    texts = [" ".join(rng.choices(pool, k=rng.randrange(3))) for _ in range(rng.randrange(15))]
    query, most, embed = rng.choice(pool), rng.randrange(1, 8), rng.choice([by_words, by_topic])
    sample = diverse_sample(texts, query, most, embed)
    assert len(set(sample)) == len(sample) == min(most, len(texts))
    assert all(-1.001 <= score <= 1.001 for score in relevance(query, texts, embed))
