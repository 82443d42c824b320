import weakref

import numpy as np
import pytest
from scipy import sparse

from genesift_kernels.columns.resident import gather_dense
from genesift_kernels.memo import Memo, remembered


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize(
    "device", ["emulated", pytest.param("gpu", marks=pytest.mark.gpu)], indirect=True
)
def test_a_block_holds_the_chosen_cells(device, layout, dtype):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(30, 200)) * (rng.random((30, 200)) < rng.random((30, 1)))).astype(dtype)
    columns = rng.permutation(200)[:150]
    for rows in rng.integers(30, size=41), np.arange(0):
        block = gather_dense(layout(X), rows, columns)
        assert block.flags.c_contiguous
        np.testing.assert_array_equal(block.get(), X[np.ix_(rows, columns)], strict=True)


def test_a_memo_keeps_a_result_for_as_long_as_its_array_lives():
    memo, first = Memo(), np.ones(3)
    assert remembered(np.cumsum, first) is not remembered(np.cumsum, first)
    with memo.opened():
        kept = weakref.ref(remembered(np.cumsum, first))
        assert remembered(np.cumsum, first) is kept()
        del first
        # These arrays are short-lived, so some share an id.
        assert [remembered(np.cumsum, np.full(3, n))[-1] for n in range(4)] == [0, 3, 6, 9]
        assert kept() is None
