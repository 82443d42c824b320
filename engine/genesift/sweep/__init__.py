"""Incremental feature selection: cross-validate nested subsets of a ranking."""
