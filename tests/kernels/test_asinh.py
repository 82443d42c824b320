import numpy as np
import pytest

from genesift_kernels.columns.asinh import asinh, asinh_moments


@pytest.mark.parametrize(("dtype", "last_places"), [(np.float32, 1), (np.float64, 8)])
def test_every_magnitude_matches_the_c_library(dtype, last_places):
    rng, limits = np.random.default_rng(0), np.finfo(dtype)
    spread = 2 ** rng.uniform(limits.minexp, limits.maxexp - 1, 50_000)
    seams = np.sinh(np.log(2) * np.arange(0.5, 60, 0.5))[:, None] * (1 + np.arange(-9, 9) * 1e-16)
    edges = [0, limits.smallest_subnormal, limits.max, 1e9]
    values = np.r_[spread, rng.lognormal(0, 8, 50_000), seams.ravel(), edges].astype(dtype)
    values = np.r_[values, -values]
    expected = np.arcsinh(values.astype(np.longdouble)).astype(dtype)
    np.testing.assert_array_max_ulp(asinh(values), expected, last_places)


def test_any_layout_and_type_keeps_its_cells_in_place():
    block = np.random.default_rng(0).integers(-50, 50, (7, 30))
    for values in (block, block.astype(float).T, block.astype(float)[::2, ::3], block[:0]):
        np.testing.assert_allclose(asinh(values), np.arcsinh(values), rtol=1e-14)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_moments_survive_offsets_outliers_and_constant_columns(dtype):
    rng = np.random.default_rng(0)
    block = rng.normal(10.0 ** np.arange(-3, 6), 1, (5_000, 9)).astype(dtype)
    block[0, 0] = 1e30
    values = np.arcsinh(block.astype(np.longdouble))
    mean, spread = asinh_moments(block)
    np.testing.assert_allclose(mean, values.mean(axis=0), rtol=1e-10)
    np.testing.assert_allclose(spread, values.std(axis=0), rtol=1e-9)
    assert not asinh_moments(np.tile(rng.lognormal(0, 5, 101).astype(dtype), (50, 1)))[1].any()
