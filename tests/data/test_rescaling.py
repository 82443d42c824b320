import numpy as np
import pytest

from genesift import InputError
from genesift.data.rescaling import Distribution


def cohort(seed, n_rows, share):
    codes = (np.arange(n_rows) < share * n_rows).astype(int)
    return np.random.default_rng(seed).normal(size=(n_rows, 6)) + 2 * codes[:, None], codes


@pytest.fixture
def trained():
    values, codes = cohort(0, 400, 0.5)
    return Distribution.of(values, codes, np.bincount(codes))


@pytest.mark.parametrize("share", [0.5, 0.15, 0.8])
def test_any_rising_transform_is_undone_whatever_the_mix_of_classes(trained, share):
    values, _ = cohort(1, 200, share)
    restored = trained.rescaled(np.exp(values * np.arange(1, 7)) + 100)
    assert np.abs(restored - values).mean() < 0.2


def test_gaps_stay_gaps(trained):
    values, _ = cohort(1, 30, 0.5)
    values[3, 2] = np.nan
    assert np.argwhere(np.isnan(trained.rescaled(values))).tolist() == [[3, 2]]


def test_a_few_rows_cannot_be_rescaled(trained):
    with pytest.raises(InputError, match="at least 10, not 3"):
        trained.rescaled(np.ones((3, 6)))
