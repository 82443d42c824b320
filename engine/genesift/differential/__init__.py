"""Differential expression: designs, fold changes and over-representation."""
