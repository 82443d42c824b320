"""Overlap counts and their scores, in CUDA."""
