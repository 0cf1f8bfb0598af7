import pytest
from click.testing import CliRunner

from tercet.cli import main


@pytest.fixture
def tercet(project):
    """Runs the command in this process, on the test database."""
    return lambda *arguments: CliRunner().invoke(
        main, [str(word) for word in arguments], catch_exceptions=False
    )
