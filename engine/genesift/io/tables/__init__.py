"""Everyday tables: delimited text, spreadsheets and Parquet."""
