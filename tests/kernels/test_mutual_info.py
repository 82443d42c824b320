import numpy as np
import pytest

from genesift.device import namespace
from genesift_kernels import threads
from genesift_kernels.device import to_host
from genesift_kernels.mutual_info import few_rows, gpu, greedy
from genesift_kernels.mutual_info.greedy import information, select
from genesift_kernels.mutual_info.packing import pack
from genesift_kernels.mutual_info.planes import FixedPoint, Planes


def planes_of(states):
    columns = np.repeat(np.arange(states.shape[1]), states.max())
    edges = np.tile(np.arange(states.max(), dtype=float), states.shape[1])
    return pack(states.astype(np.float32), np.arange(len(states)), columns, edges)


def problem(rows, columns, distinct):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 3, rows)
    states = np.where(rng.random((rows, distinct)) < 0.2, y[:, None], 0)
    features = planes_of(states[:, rng.integers(distinct, size=columns)])
    return features, Planes.from_codes(y, features.rows)


def selected(features, labels, top, offset, xp):
    fixed, columns = FixedPoint.fitting(features, xp), xp.arange(len(features.offsets) - 1)
    rounds = select(features.to(xp), labels.to(xp), columns, columns[:0], top, fixed, offset)
    return np.hstack([to_host(picks) for picks in rounds])


def one_pick_per_pass(features, labels, top, offset):
    fixed, columns = FixedPoint.fitting(features, np), np.arange(len(features.offsets) - 1)
    relevance = information(features, columns, labels, columns[:1], fixed)[:, 0]
    sums, picks = np.zeros_like(relevance), []
    for step in range(top):
        mean = sums // max(step, 1)
        score = relevance / (mean + offset) if offset else relevance - mean
        best = columns[np.lexsort((columns, -relevance[columns], -score[columns]))[0]]
        picks.append((best, relevance[best], sums[best]))
        columns = columns[columns != best]
        sums[columns] += information(features, columns, features, np.array([best]), fixed)[:, 0]
    return np.array(picks).T


@pytest.mark.parametrize("offset", [0, 10**11])
@pytest.mark.parametrize(("rows", "distinct"), [(10, 400), (130, 400), (130, 5), (300, 400)])
def test_rounds_give_the_bits_of_one_pick_per_pass(device, rows, distinct, offset):
    features, labels = problem(rows, 260, distinct)
    top = 260 if device == "cpu" else 90
    found = selected(features, labels, top, offset, namespace(device))
    assert np.array_equal(found, one_pick_per_pass(features, labels, top, offset))


@pytest.mark.parametrize("most_columns", [4096, 50])
@pytest.mark.parametrize(("rows", "distinct"), [(3, 400), (64, 400), (64, 5), (256, 400)])
def test_few_rows_give_the_bits_of_the_general_kernel(rows, distinct, most_columns, monkeypatch):
    monkeypatch.setattr(few_rows, "MOST_COLUMNS", most_columns)
    features, labels = problem(rows, 260, distinct)
    assert few_rows.suit(features)
    found = selected(features, labels, 260, 0, np)
    assert np.array_equal(found, one_pick_per_pass(features, labels, 260, 0))


@pytest.mark.parametrize(("rows", "distinct"), [(12, 400), (60, 4000), (60, 5), (300, 4000)])
def test_columns_that_wait_change_no_pick(device, rows, distinct, monkeypatch):
    monkeypatch.setattr(greedy, "_FEWEST_ADMITTED", 30)
    features, labels = problem(rows, 500, distinct)
    found = selected(features, labels, 40, 0, namespace(device))
    assert np.array_equal(found, one_pick_per_pass(features, labels, 40, 0))


def test_small_panels_change_nothing_and_the_driver_is_not_asked(emulated_gpu, monkeypatch):
    monkeypatch.setattr(gpu, "_PANEL_BYTES", 150)
    monkeypatch.delattr(emulated_gpu.cuda.runtime, "memGetInfo")
    features, labels = problem(130, 50, 400)
    found = selected(features, labels, 50, 0, emulated_gpu)
    assert np.array_equal(found, selected(features, labels, 50, 0, np))


@pytest.mark.parametrize("rows", [130, 300])
def test_the_thread_count_changes_nothing(rows, monkeypatch):
    with threads.at_most(1):
        expected = selected(*problem(rows, 300, 400), 300, 0, np)
    monkeypatch.setattr(few_rows, "MOST_COLUMNS", 70)
    monkeypatch.setattr(threads, "usable_cores", lambda: 3)
    monkeypatch.setattr(threads, "_OPERATIONS_PER_THREAD", 1)
    assert np.array_equal(selected(*problem(rows, 300, 400), 300, 0, np), expected)


def test_independent_columns_share_exactly_nothing():
    planes = planes_of(np.array([(a, b) for a in [0] * 7 + [1] * 11 for b in [0] * 13 + [1] * 6]))
    fixed, both = FixedPoint.fitting(planes, np), np.arange(2)
    assert information(planes, both, planes, both, fixed)[0, 1] == 0


def test_sums_over_a_million_rows_and_columns_fit():
    one = Planes.from_codes(np.arange(2**20) % 4, np.arange(2**20))
    fixed = FixedPoint.fitting(one._replace(offsets=np.arange(2**20)), np)
    entropy = information(one, np.arange(1), one, np.arange(1), fixed).item()
    assert entropy / fixed.bit == pytest.approx(2, abs=1e-10)
    assert entropy * 2**20 < 2**63
