"""The configs that `genesift run` knows by name."""
