"""Binning and minimum-redundancy maximum-relevance ranking."""
