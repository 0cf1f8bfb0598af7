import sqlite3
import subprocess
import sys
from contextlib import closing


def test_the_load_benchmark_leaves_a_database_in_use_untouched(tmp_path):
    path = tmp_path / "real.sqlite3"
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE answers (body)")
    before = path.read_bytes()

    command = [sys.executable, "-m", "benchmarks.load", "--movies", "1", "--database", f"sqlite:///{path}"]
    result = subprocess.run(command, capture_output=True, text=True)

    assert (result.returncode, path.read_bytes()) == (1, before)
    assert "in use" in result.stderr
