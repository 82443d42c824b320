import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse

from genesift_kernels import threads
from genesift_kernels.columns.gather import gather_columns
from genesift_kernels.linear.products import add_product, padded, times_vectors


@pytest.fixture(autouse=True)
def five_cores(monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 5)
    monkeypatch.setattr(threads, "_OPERATIONS_PER_THREAD", 1)


def test_parts_run_at_once_and_a_parts_error_reaches_the_caller():
    all_inside = threading.Barrier(4, timeout=60)
    threads.in_parts(lambda part, n_parts: all_inside.wait(), 4)
    with pytest.raises(ZeroDivisionError):
        threads.in_parts(lambda part, n_parts: 1 / (part - 2), 4)


def test_a_bound_only_lowers_and_a_pool_shares_it_out():
    with threads.at_most(4), threads.at_most(9), threads.thread_pool(2) as pool:
        assert (threads.parts_for(1e9), pool.submit(threads.thread_count).result()) == (4, 2)
    assert threads.in_threads(lambda _: threads.thread_count(), "ab") == [1, 1]
    assert threads.thread_count() == 5


def test_several_callers_at_once_get_exact_results_on_any_number_of_threads():
    def check(seed):
        rng = np.random.default_rng(seed)
        dense = rng.poisson(0.3, (rng.integers(1, 400), 20)).astype(np.float32)
        matrix, rows = sparse.csr_array(dense), rng.integers(len(dense), size=30)
        total = np.zeros((len(dense), padded(len(dense))), np.float32)
        with threads.at_most(1 + seed % 5):
            add_product(total, matrix, matrix)
            assert np.array_equal(total[:, : len(dense)], dense @ dense.T)
            assert np.array_equal(times_vectors(matrix, dense[rows]), dense[rows] @ dense.T)
            gathered = gather_columns(matrix, rows, np.array([7, 2]))
            assert np.array_equal(gathered.toarray(), dense[rows][:, [7, 2]])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(40)))
