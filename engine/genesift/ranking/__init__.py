"""Putting features in order: one module for each ranker, and their registry."""
