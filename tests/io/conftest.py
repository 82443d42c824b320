import gzip

import pytest


@pytest.fixture
def write(tmp_path):
    """Save text in which a bar stands for a tab."""

    def write(name, text, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = (text.replace("|", "\t") + "\n").encode(encoding)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write
