"""Inputs: the real data where it is given, else generated data like it."""
