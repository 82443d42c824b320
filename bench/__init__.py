"""Benchmarks that time genesift and its peers in one run."""
