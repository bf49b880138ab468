import numpy as np

from afterwit.review.proposals.neighbours import near_pairs
from afterwit.search.vectors import unit


def test_close_pairs_are_found_among_too_many_to_compare_all():
    chance = np.random.default_rng(1)
    topics = chance.standard_normal((40, 64))
    originals = topics[chance.integers(0, 40, 2_000)] + chance.standard_normal((2_000, 64))
    twins = originals + 0.5 * chance.standard_normal(originals.shape)

    first, second = near_pairs(unit(np.vstack([originals, twins]).astype(np.float32)), 16)

    assert (second - first == 2_000).sum() >= 1_980
    assert len(first) <= 4_000 * 24


def test_identical_vectors_give_a_bounded_number_of_pairs():
    first, second = near_pairs(unit(np.ones((3_500, 8), np.float32)), 16)
    assert 0 < len(first) <= 3_500 * 30 and (first < second).all()
