import numpy as np
import pytest
from sklearn.decomposition import PCA

from genesift.errors import InputError
from genesift.studies.cnn.heatmaps import colour_cells, draw, fit_heatmaps
from genesift.studies.cnn.pca import principal_components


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
