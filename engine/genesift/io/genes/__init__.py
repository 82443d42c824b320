"""Networks, annotations, identifiers and lists of genes."""
