"""Comparing rows: nearest neighbours, the RBF kernel and Jaccard links."""
