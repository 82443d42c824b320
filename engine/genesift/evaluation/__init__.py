"""Folds, groups, metrics, and the estimate of a chosen candidate's score."""
