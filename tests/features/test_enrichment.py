import math
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from genesift.device import namespace
from genesift.errors import InputError
from genesift.features.enrichment import enrichment_scores
from genesift_kernels.hypergeom import driver
from genesift_kernels.hypergeom.tail import log_tails


def exact_tail(N, M, n, m):
    """P(X ≥ m), as the two whole numbers of a fraction."""
    ways = (math.comb(M, k) * math.comb(N - M, n - k) for k in range(m, min(M, n) + 1))
    return sum(ways), math.comb(N, n)


@cache
def exact_score(N, M, n, m):
    favourable, possible = exact_tail(N, M, n, m)
    return math.log10(possible) - math.log10(favourable)


def exact_scores(neighbours, members):
    neighbours, members = neighbours.astype(int), members.astype(int)
    counts = members.sum(0), neighbours.sum(1)[:, None], neighbours @ members
    return np.frompyfunc(exact_score, 4, 1)(len(members), *counts).astype(float)


def assert_exact(scores, expected):
    np.testing.assert_allclose(scores.toarray(), expected, rtol=2e-7, atol=1e-9)


def random_sets(seed, rows, genes, terms):
    """Sets of every size from empty to full."""
    rng = np.random.default_rng(seed)
    neighbours = rng.random((rows, genes)) < rng.uniform(-0.1, 1.1, (rows, 1))
    return neighbours, rng.random((genes, terms)) < rng.uniform(-0.1, 1.1, terms) ** 3


def one_score(N, M, n, m, device):
    neighbours, members = np.zeros((1, N)), np.zeros((N, 1))
    members[:M], neighbours[0, M - m : M - m + n] = 1, 1
    return enrichment_scores(neighbours, members, device=device).toarray()[0, 0]


@pytest.mark.parametrize(
    ("counts", "published", "within"),
    [
        ((19_275, 4, 2_880, 4), 3.3031775, 1e-6),
        ((20_000, 500, 500, 500), 1013.69684, 1e-4),
        ((16_973, 30, 30, 10), 20.79, 5e-3),
        ((10, 4, 3, 2), math.log10(3), 1e-7),
        ((20, 4, 3, 2), -math.log10(0.0877193), 1e-6),
    ],
)
def test_known_scores(counts, published, within, device):
    score = float(one_score(*counts, device))
    assert score == pytest.approx(published, abs=within)
    assert score == pytest.approx(exact_score(*counts), rel=1e-7)


@pytest.mark.parametrize(
    "counts", [(19_275, 4, 2_880, 0), (10, 10, 3, 3), (10, 8, 5, 3), (2_000, 1_000, 900, 1)]
)
def test_a_certain_overlap_scores_a_positive_zero(counts, device):
    score = one_score(*counts, device)
    assert score == 0
    assert not np.signbit(score)


def test_counts_beyond_sixteen_bits(device):
    N, M = 70_010, 70_000
    assert one_score(N, M, M, M, device) == pytest.approx(math.log10(math.comb(N, 10)), rel=1e-7)


@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (70, 60, 33), (40, 200, 64), (3, 12, 8_192), (4, 12, 17_001)]
)
def test_scores_match_exact_arithmetic(shape, device):
    neighbours, members = random_sets(sum(shape), *shape)
    scores = enrichment_scores(neighbours, members, device=device)
    assert isinstance(scores, sparse.csr_array)
    assert (scores.dtype, scores.indices.dtype) == (np.float32, np.int32)
    assert scores.has_canonical_format
    assert_exact(scores, exact_scores(neighbours, members))


def test_tails_at_the_size_of_a_genome_match_exact_arithmetic():
    rng, N = np.random.default_rng(0), 19_600
    M, n = np.exp(rng.uniform(0, np.log([N, 400]), (150, 2))).astype(int).T
    near_the_mean = rng.hypergeometric(M, N - M, n)
    m = np.where(rng.random(150) < 0.5, near_the_mean, rng.integers(np.minimum(M, n) + 1))
    expected = [exact_score(N, *counts) for counts in np.column_stack([M, n, m]).tolist()]
    np.testing.assert_allclose(log_tails(N, M, n, m) / -math.log(10), expected, rtol=0, atol=1e-9)


def test_impossible_counts_have_no_tail():
    with pytest.raises(ValueError, match="m ≤ min"):
        log_tails(10, [4, 4], 3, [2, 4])


def test_a_small_gpu_works_in_chunks(emulated_gpu, monkeypatch):
    monkeypatch.setattr(emulated_gpu.cuda.runtime, "memGetInfo", lambda: (400, 400))
    neighbours, members = random_sets(1, 30, 50, 40)
    reports = []
    scores = enrichment_scores(neighbours, members, progress=lambda *args: reports.append(args))
    assert_exact(scores, exact_scores(neighbours, members))
    assert len(reports) > 10
    assert ("scoring", 30, 30) in reports


def test_a_result_too_large_for_memory_is_refused(monkeypatch):
    monkeypatch.setattr(driver, "free_memory", lambda xp: 100)
    with pytest.raises(MemoryError, match="The scores need"):
        enrichment_scores(np.ones((5, 5)), np.ones((5, 5)), device="cpu")


def test_every_kind_of_matrix_gives_the_same_scores(device):
    neighbours, members = random_sets(2, 10, 30, 20)
    expected = exact_scores(neighbours, members)

    def with_repeats_and_stored_zeros(values):
        rows, columns = np.tile(np.indices(values.shape).reshape(2, -1), 2)
        return sparse.coo_array((values[rows, columns] * 0.4, (rows, columns)))

    for convert in (
        namespace(device).asarray,
        pd.DataFrame,
        sparse.csc_matrix,
        with_repeats_and_stored_zeros,
        lambda values: np.asfortranarray(values * -900),
    ):
        scores = enrichment_scores(convert(neighbours), convert(members), device=device)
        assert_exact(scores, expected)


def test_empty_sets_score_nothing(device):
    scores = enrichment_scores(np.zeros((2, 3)), np.ones((3, 4)), device=device)
    assert (scores.shape, scores.nnz) == ((2, 4), 0)
    assert enrichment_scores([[1, 0]], [[0], [1]], device=device).nnz == 0


def test_frames_are_aligned_by_gene_name_as_number_or_text():
    neighbours, members = random_sets(3, 10, 30, 20)
    genes = np.arange(7_157, 7_187)
    listed = pd.DataFrame(members, index=genes.astype(str)).iloc[:0:-1].copy()
    listed.loc["outside the network"] = True
    members[0] = False
    scores = enrichment_scores(pd.DataFrame(neighbours, columns=genes), listed, device="cpu")
    assert_exact(scores, exact_scores(neighbours, members))


@pytest.mark.parametrize(
    ("neighbours", "members", "message"),
    [
        (np.ones((2, 3)), np.ones((4, 2)), "neighbours has 3 genes .* members has 4"),
        (np.ones((1, 2)), [[1], [np.nan]], "members: row 1, column '0' holds nan"),
        (pd.DataFrame({"TP53": [1]}), pd.DataFrame([1], ["Trp53"]), "'TP53'.*'Trp53'"),
        (
            pd.DataFrame(1, [0], ["C3", "EGFR", "KRAS"]),
            pd.DataFrame(1, ["C3", "Egfr", "Kras"], [0]),
            r"\(1 match\).*'EGFR'.*'Egfr'",
        ),
        (pd.DataFrame({"A": [1]}), pd.DataFrame([1, 0], ["A", "A"]), "members repeats genes: 'A'"),
    ],
)
def test_bad_input_is_named(neighbours, members, message):
    with pytest.raises(InputError, match=message):
        enrichment_scores(neighbours, members, device="cpu")
