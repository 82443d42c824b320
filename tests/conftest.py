import pytest
from typer.testing import CliRunner

from genesift.cli import app


@pytest.fixture
def genesift():
    """Run a command in this process. It must succeed, or with `fails` end in a clean error."""

    def run(*arguments, fails=False):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result.output

    return run
