import sqlite3
from contextlib import closing

from click.testing import CliRunner

from benchmarks.load.__main__ import main


def test_the_load_benchmark_leaves_a_database_in_use_untouched(tmp_path):
    path = tmp_path / "real.sqlite3"
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE answers (body)")
    before = path.read_bytes()

    result = CliRunner().invoke(main, ["--movies", "1", "--database", f"sqlite:///{path}"])

    assert (result.exit_code, path.read_bytes()) == (1, before)
    assert "in use" in result.output
