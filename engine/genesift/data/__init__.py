"""The Dataset: what each column is, what kind the values are, and preparing them in a fold."""
