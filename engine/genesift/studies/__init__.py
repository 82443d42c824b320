"""Whole jobs, from input files to output files, as short compositions of stages."""
