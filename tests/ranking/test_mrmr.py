import gc
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import entropy

from genesift import InputError, forward, mrmr
from genesift.ranking.mrmr import Mrmr


def bits(a, b):
    pairs = np.unique(np.stack([a, b]), axis=1, return_counts=True)[1]
    margins = (np.unique(column, return_counts=True)[1] for column in (a, b))
    return sum(entropy(counts, base=2) for counts in margins) - entropy(pairs, base=2)


def plain_mrmr(states, y, criterion="mid"):
    """One pass per pick, in floating point, with scores within 1e-10 taken as ties."""
    relevance = np.array([bits(column, y) for column in states.T])
    rest, sums, rows = np.arange(len(relevance)), np.zeros(len(relevance)), []
    while len(rest):
        mean = sums / max(len(rows), 1)
        score = relevance - mean if criterion == "mid" else relevance / (mean + 1e-4)
        tied = rest[score[rest] > score[rest].max() - 1e-10]
        best = tied[relevance[tied] > relevance[tied].max() - 1e-10][0]
        rows.append((best, relevance[best], mean[best], score[best]))
        rest = rest[rest != best]
        sums[rest] += [bits(states[:, best], states[:, other]) for other in rest]
    return map(np.array, zip(*rows, strict=True))


def table(rows, columns, *, states=3, classes=2, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % classes
    noise = rng.integers(0, rng.integers(2, states + 1, columns), (rows, columns))
    copied = rng.random((rows, columns)) < rng.random(columns) / 2
    return np.where(copied, y[:, None] % states, noise).astype(np.float32), y


@pytest.mark.parametrize("criterion", ["mid", "miq"])
@pytest.mark.parametrize(
    ("rows", "states", "classes"), [(12, 2, 2), (64, 3, 2), (65, 3, 5), (200, 7, 40)]
)
def test_matches_a_plain_greedy_loop(device, criterion, rows, states, classes):
    X, y = table(rows, 36, states=states, classes=classes)
    order, relevance, redundancy, score = plain_mrmr(X, y, criterion)
    ranking = mrmr(X, y, criterion=criterion, binning="states", device=device)
    assert ranking.order.tolist() == order.tolist()
    np.testing.assert_allclose(ranking.relevance, relevance, rtol=0, atol=1e-12)
    np.testing.assert_allclose(ranking.redundancy, redundancy, rtol=0, atol=1e-12)
    np.testing.assert_allclose(ranking.score, score, rtol=1e-8, atol=1e-11)


def test_five_rows_worked_by_hand():
    ranking = mrmr([[0, 0], [1, 1], [1, 0], [0, 0], [1, 0]], [0, 1, 1, 0, 1])
    label = -(0.4 * np.log2(0.4) + 0.6 * np.log2(0.6))
    assert ranking.order.tolist() == [0, 1]
    assert ranking.relevance == pytest.approx([label, label - 0.8], abs=1e-12)
    assert ranking.score[1] == 0


@pytest.mark.parametrize("rows", [20, 200])
def test_a_separating_column_in_the_unit_interval_ranks_first_at_any_scale(rows):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % 2
    X = rng.random((rows, 12))
    X[:, 7] = 0.1 + 0.7 * y + 0.1 * rng.random(rows)
    ranking = mrmr(X, y)
    assert (ranking.order[0], ranking.relevance[0]) == (7, 1)
    for scale in (1000, 1e200, 1e-200):
        pd.testing.assert_frame_equal(mrmr(X * scale, y).to_frame(), ranking.to_frame())


def test_constant_columns_come_last_and_are_reported(device, caplog):
    useful, y = table(50, 3)
    X = pd.DataFrame(4.0, index=range(50), columns=list("abcdefghij"))
    X[["c", "f", "j"]] = useful
    ranking = mrmr(X, y, 10, device=device)
    assert set(ranking.features[:3]) == set("cfj")
    assert list(ranking.features[3:]) == list(X.columns[ranking.constant]) == list("abdeghi")
    assert not ranking.score[3:].any()
    assert "constant after binning rank last (7 of 10)" in caplog.text


@pytest.mark.parametrize("columns", [1, 2, 31, 32, 33, 1000])
def test_a_shorter_ranking_is_a_prefix_whatever_the_layout(device, columns):
    X, y = table(70, columns)
    spaced = np.repeat(np.repeat(X, 2, axis=0), 3, axis=1)[::2, ::3]
    whole = mrmr(X, y, device="cpu").to_frame()
    for top, layout in [(1, spaced), (7, np.asfortranarray(X)), (8, sparse.csc_matrix(X))]:
        found = mrmr(layout, y, top, device=device).to_frame()
        pd.testing.assert_frame_equal(found, whole[:top], check_exact=True)


def test_duplicates_copies_of_the_label_and_single_non_zeros_follow_the_tie_rule(device):
    X, y = table(40, 6)
    X = np.column_stack([X[:, 0], np.eye(40)[3], y, X, 1 - y])
    ranking = mrmr(X, y, keep=["2", "9"], device=device)
    # After the label's copy every score is exactly 0, and the highest relevance decides.
    assert ranking.order[:2].tolist() == [2, 9]
    assert ranking.order.tolist() == next(plain_mrmr(X, y)).tolist()
    assert np.isfinite(ranking.to_frame().to_numpy(float)).all()


def test_only_the_given_rows_are_seen():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 30)).astype(np.float32), rng.integers(0, 3, 150)
    rows = rng.permutation(np.flatnonzero(y > 0))[:80]
    expected = mrmr(X[rows], y[rows]).to_frame()
    X[np.setdiff1d(np.arange(150), rows)] = 1e9
    for layout in (X, sparse.csr_array(X)):
        found = Mrmr().rank(layout, y, rows=rows, device="cpu").to_frame()
        pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_a_fold_of_constants_is_ranked_in_column_order(device):
    X, y = np.ones((6, 3), np.float32), np.arange(6) % 2
    assert Mrmr().rank(X, y, device=device).order.tolist() == [0, 1, 2]


def test_progress_rises_to_its_total():
    heard = []
    mrmr(*table(40, 300), progress=lambda stage, done, total: heard.append((stage, done / total)))
    calls = [share for stage, share in heard if stage == "overall"]
    assert calls == sorted(calls)
    assert calls[0] < calls[-1] == 1


def test_memory_stays_flat_over_many_fits():
    X, y = table(640, 100)
    mrmr(X, y)
    tracemalloc.start()
    for _ in range(50):
        mrmr(X, y, 5)
    # CPython caches up to 4,096 of the attribute names that Numba looks up, by their addresses.
    sys._clear_internal_caches()
    gc.collect()
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 50_000


@pytest.mark.parametrize("ranker", [mrmr, forward])
def test_gpu_memory_is_handed_back(device, ranker):
    if device == "cpu":
        pytest.skip("needs a device")
    import cupy

    def held():
        """The stand-in has no pool, but the garbage collector tracks its arrays."""
        gc.collect()
        arrays = [item for item in gc.get_objects() if type(item) is cupy.ndarray]
        return cupy.get_default_memory_pool().used_bytes() + sum(item.nbytes for item in arrays)

    X, y = table(64, 20)
    ranker(X, y, 2, device=device)
    before, kept = held(), cupy.zeros(1000)
    assert held() > before
    del kept
    for _ in range(5):
        ranker(X, y, 2, device=device)
    assert held() <= before


def test_sparse_input_is_never_made_dense():
    X = sparse.random_array((20_000, 2_000), density=0.001, format="csr", dtype="f4", rng=0)
    y = np.arange(20_000) % 2
    mrmr(X[:100], y[:100], 2)
    tracemalloc.start()
    mrmr(X, y, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 2_000 / 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.zeros(20)}, "only one class"),
        ({"X": np.ones((20, 3), np.float32)}, "every feature is constant"),
        ({"X": np.full((20, 3), np.inf)}, "row 0, column '0' holds inf"),
        ({"X": np.ones((20_002, 1)), "y": np.arange(20_002) // 2}, "10,001 classes"),
        ({"top": 0}, "top must be"),
        ({"top": 2.5}, "top must be"),
        ({"criterion": "midd"}, "did you mean 'mid'"),
        ({"binning": "quantiles"}, "did you mean 'quantile'"),
        ({"width": float("nan")}, "width must be"),
        ({"bins": 1}, "bins must be"),
    ],
)
def test_bad_input_is_named(change, message):
    X, y = table(20, 3)
    with pytest.raises(InputError, match=message):
        mrmr(**{"X": X, "y": y} | change)
