"""Exact principal components of a few samples in many dimensions, from their Gram matrix."""

from dataclasses import dataclass

import numpy as np

from genesift.device import Device, namespace
from genesift.errors import InputError
from genesift_kernels.device import to_host

_NULL_VARIANCE = 1e-10
"""A component with less than this share of the first one's variance is rounding error."""


@dataclass(frozen=True)
class Components:
    """The principal components of the training samples."""

    mean: np.ndarray
    loadings: np.ndarray
    """Components × features, as float32. Rows have unit length."""
    deviations: np.ndarray
    """The standard deviation of each component's scores."""
    explained: np.ndarray
    """Each component's share of the total variance."""

    def project(self, X: np.ndarray, device: Device = "cpu") -> np.ndarray:
        """The scores, samples × components, of any samples."""
        xp = namespace(device)
        centred = (xp.asarray(X) - xp.asarray(self.mean)).astype(np.float32, copy=False)
        return to_host(centred @ xp.asarray(self.loadings).T)


def principal_components(X: np.ndarray, n_components: int, device: Device = "cpu") -> Components:
    """Up to `n_components` components of samples × features; those with no variance are dropped."""
    xp = namespace(device)
    values = xp.asarray(X)
    mean = values.mean(axis=0, dtype=np.float64)
    centred = values - mean
    # Squaring halves the digits that are left for the small components, so this is in float64.
    variances, vectors = xp.linalg.eigh(centred @ centred.T)
    variances, vectors = to_host(variances)[::-1], to_host(vectors)[:, ::-1]
    if not variances[0] > 0:
        raise InputError("the samples do not differ, so they have no principal components")
    count = min(n_components, int((variances > _NULL_VARIANCE * variances[0]).sum()))
    vectors = vectors[:, :count]
    # An eigenvector's sign is arbitrary, and differs between devices.
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])
    loadings = xp.asarray((vectors * signs / np.sqrt(variances[:count])).T) @ centred
    return Components(
        mean=to_host(mean.astype(np.float32)),
        loadings=to_host(loadings.astype(np.float32)),
        deviations=np.sqrt(variances[:count] / (len(X) - 1)),
        explained=variances[:count] / variances.sum(),
    )
