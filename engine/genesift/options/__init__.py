"""Every option, declared once. Nothing numeric is imported here, so that `--help` is quick."""
