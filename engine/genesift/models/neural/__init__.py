"""The Flax modules, and their one trainer."""
