"""Classifiers that score nested subsets of ranked columns."""
