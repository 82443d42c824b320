"""All-pairs information, and through it the binning rules."""

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import mutual_info_score

from genesift import InputError, mutual_information
from genesift.ranking import binning, information


def expected(states):
    columns = np.unique(states, return_inverse=True)[1].reshape(states.shape).T
    return np.array([[mutual_info_score(a, b) for b in columns] for a in columns]) / np.log(2)


def awkward_columns(rows=131):
    rng = np.random.default_rng(0)
    normal = rng.normal(size=(rows, 5))
    present = rng.random((rows, 3)) < [0.1, 0.3, 0.9]
    return np.column_stack(
        [
            normal[:, :2] + [0, 1e4],
            np.exp(normal[:, 2:]) * present * [1, -1, 1],
            rng.choice([-5, 0, 0.01], rows),
            rng.choice([1, 2, 900], rows),
            rng.choice([-3, -2, -1, 0], rows),
            np.zeros(rows),
            np.full(rows, -0.1),
        ]
    ).astype(np.float32)


@pytest.fixture(params=[np.asarray, sparse.csr_array])
def layout(request):
    return request.param


@pytest.mark.parametrize("width", [0, 0.5, 2])
def test_sd_cuts_leave_columns_of_three_values_alone(layout, width):
    X = awkward_columns()
    frame = pd.DataFrame(X, dtype=float)
    distance = frame - frame.mean()
    cut = np.sign(distance) * (distance.abs() > width * frame.std())
    states = np.where(frame.nunique() <= 3, X, cut)
    found = mutual_information(layout(X), width=width)
    np.testing.assert_allclose(found, expected(states), rtol=0, atol=1e-12)


def test_a_value_on_a_cut_stays_in_the_middle():
    # The mean is 0 and the sample SD is 2.
    column = [-3, -1, 0, 0, 1, 3]
    found = mutual_information(np.array([column], np.float32).T)
    assert found == pytest.approx(expected(np.array([[0, 1, 1, 1, 1, 2]]).T))


def test_stored_zeros_count_as_zeros():
    X = sparse.csr_array(awkward_columns())
    X.data[::3] = 0
    assert np.array_equal(mutual_information(X), mutual_information(X.toarray()))


@pytest.mark.parametrize("bins", [2, 4, 9])
def test_quantile_bins_match_pandas(layout, bins, monkeypatch):
    monkeypatch.setattr(binning, "_BLOCK_CELLS", 200)
    X = np.random.default_rng(0).normal(size=(101, 17)).astype(np.float32)
    states = np.column_stack([pd.qcut(column, bins, labels=False) for column in X.T])
    found = mutual_information(layout(X), binning="quantile", bins=bins)
    np.testing.assert_allclose(found[:4, :4], expected(states[:, :4]), rtol=0, atol=1e-12)
    np.testing.assert_allclose(found[-4:, -4:], expected(states[:, -4:]), rtol=0, atol=1e-12)


def test_quantile_bins_keep_a_column_that_is_mostly_one_value():
    column = np.r_[np.zeros(90), np.arange(1, 11)].astype(np.float32)
    found = mutual_information(np.column_stack([column, -column]), binning="quantile")
    np.testing.assert_allclose(found, expected(np.column_stack([column > 0] * 2)))


def test_given_states_in_tiles(device, layout, monkeypatch):
    monkeypatch.setattr(information, "_TILE", {"cpu": 3, "gpu": 3})
    X = np.round(awkward_columns() * 3)
    found = mutual_information(layout(X), binning="states", device=device)
    np.testing.assert_allclose(found, expected(X), rtol=0, atol=1e-11)


def test_too_many_states_are_refused_by_name():
    X = pd.DataFrame({"full": np.arange(257) % 256, "height": np.arange(257)}, dtype="f4")
    assert mutual_information(X[["full"]], binning="states") == pytest.approx(8, abs=0.01)
    with pytest.raises(InputError, match="'height' has 257 distinct values"):
        mutual_information(X, binning="states")


def test_the_file_holds_the_matrix_its_names_and_a_version(tmp_path):
    X = pd.DataFrame(awkward_columns()).add_prefix("β")
    assert mutual_information(X, out=tmp_path / "pairs.h5") is None
    with h5py.File(tmp_path / "pairs.h5") as file:
        assert (file.attrs["version"], file.attrs["binning"]) == (1, "sd")
        assert list(file["features"].asstr()) == list(X.columns)
        assert np.array_equal(file["information"], mutual_information(X))


def test_a_matrix_that_cannot_fit_is_refused_at_once(tmp_path):
    X = sparse.csr_array((2, 20_000_000), dtype=np.float32)
    with pytest.raises(InputError, match=r"3,200,000\.0 GB, but memory"):
        mutual_information(X)
    with pytest.raises(InputError, match="but the disk"):
        mutual_information(X, out=tmp_path / "pairs.h5")
    assert not list(tmp_path.iterdir())
