"""Cutting a sweep into tasks, running them here or on dask, and keeping what is finished."""
