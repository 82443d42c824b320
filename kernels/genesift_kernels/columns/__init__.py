"""Gathering and scaling a fold's columns."""
