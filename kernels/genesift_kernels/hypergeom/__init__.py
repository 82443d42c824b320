"""Hypergeometric scores of the overlaps between two families of sets."""
