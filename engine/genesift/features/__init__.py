"""Labels, enrichment scores, fold changes and PCA images."""
