"""Mutual information between discrete columns, and the greedy mRMR order built on it."""
