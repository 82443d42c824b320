"""Expression matrices, and the tables that describe their samples."""
