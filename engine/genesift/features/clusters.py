"""Families of genes whose neighbourhoods, and so whose scores, are nearly the same."""

from typing import Any

import numpy as np
import pandas as pd

from genesift.features.enrichment import as_pattern
from genesift_kernels.distances.jaccard import linked_rows


def neighbourhood_clusters(adjacency: Any) -> np.ndarray:
    """Each gene's cluster, numbered from the largest down, and by first gene among equals.

    Two genes are linked when they share at least two thirds of all their neighbours, and a cluster
    is a connected component of those links. A gene with no link is a cluster of its own.
    """
    clusters, _ = pd.factorize(linked_rows(as_pattern(adjacency, "adjacency")))
    largest_first = np.argsort(-np.bincount(clusters), kind="stable")
    return np.argsort(largest_first).astype(np.int32)[clusters]
