"""From files to files: one module for each command, and configs."""
