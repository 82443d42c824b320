"""Products of sparse or dense matrices with a few vectors."""
