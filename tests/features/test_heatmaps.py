import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from genesift.errors import InputError
from genesift.features.expression import detect_scale, log_expression, usable_genes
from genesift.features.heatmaps import colour_cells, draw, fit_heatmaps
from genesift.features.pca import principal_components


@pytest.mark.parametrize("shape", [(12, 200), (40, 7)])
def test_components_are_scikit_learns(device, shape):
    train, new = np.random.default_rng(0).normal(20, 1, (2, *shape)).astype(np.float32)
    components = principal_components(train, 320, device)
    expected = PCA(min(shape[0] - 1, shape[1]), svd_solver="full").fit(train.astype(float))
    signs = np.sign((components.loadings * expected.components_).sum(axis=1))
    scores = components.project(new, device) * signs
    np.testing.assert_allclose(scores, expected.transform(new), atol=1e-4)
    np.testing.assert_allclose(components.explained, expected.explained_variance_ratio_)
    np.testing.assert_allclose(components.deviations**2, expected.explained_variance_)


def test_null_components_are_dropped_and_padded():
    logs = np.random.default_rng(0).normal(size=(4, 50)).astype(np.float32).repeat(3, axis=0)
    scores = fit_heatmaps(logs).scores(logs)
    assert scores.shape == (12, 320)
    assert np.flatnonzero(scores.any(axis=0)).tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="do not differ"):
        fit_heatmaps(logs[:3])


def test_rarely_detected_genes_are_filtered():
    logs = np.zeros((40, 3), np.float32)
    logs[:1, 1] = logs[:2, 2] = 5
    assert fit_heatmaps(logs).genes.tolist() == [2]


def test_an_image_is_64_by_80_on_one_scale():
    scores = np.zeros((1, 320), np.float32)
    scores[0, [0, 21, 319]] = 1, -1, 7
    (image,) = draw(colour_cells(scores))
    assert image.shape == (64, 80, 3)
    assert (image[:4, :4] == (255, 204, 0)).all()
    assert (image[4:8, 4:8] == (0, 51, 255)).all()
    assert (image[-4:, -4:] == image[:4, :4]).all()
    assert (image[8:60] == 128).all()


@pytest.mark.parametrize(
    ("values", "scale", "logs"),
    [
        ([1, 3], "counts", np.log2([250_001, 750_001])),
        ([0.5, 127], "linear", [np.log2(1.5), 7]),
        ([0.5, 31], "log", [0.5, 31]),
        ([-2, 60], "log", [-2, 60]),
    ],
)
def test_values_are_logged_once(values, scale, logs):
    assert detect_scale(np.array(values)) == scale
    np.testing.assert_allclose(log_expression(pd.DataFrame(values), scale)[0], logs, rtol=1e-6)


def test_every_row_is_kept_or_dropped_with_a_reason():
    reasons = {
        "ENSG01.2": None,
        "ENSG01.2_PAR_Y": "Y copy of an X gene",
        "ENSGR01.2": "Y copy of an X gene",
        "no_feature": "not a gene",
        "": "not a gene",
        "ENSG02": "missing value",
        "ENSG02.1": None,
        "ENSG01.3": "repeated id",
    }
    matrix = pd.DataFrame(1.0, list(reasons), ["a", "b"])
    matrix.loc["ENSG02", "b"] = np.nan
    genes = usable_genes(matrix)
    assert {**dict.fromkeys(genes.values.index), **genes.dropped} == reasons
