"""Decision trees for every prefix of a list of columns, grown in one recursion."""
