"""The one owner of output folders: the lock, the manifest, publishing, and stored formats."""
