"""How `make` installs. Nothing is installed here."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def make(tmp_path):
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(Path(__file__).parents[1] / name, tmp_path)
    env = {"PATH": os.environ["PATH"], "PYTHONPATH": str(tmp_path), "PYTHON": sys.executable}
    return lambda *words: subprocess.run(
        ["make", *words], cwd=tmp_path, env=env, capture_output=True, text=True
    )


def test_pip_is_brought_up_to_date_before_it_reads_torchs_index(make):
    steps = make("--dry-run", "run", "TORCH=cpu").stdout

    assert steps.index("pip install 'pip>=23.3'") < steps.index("pip install torch")


def test_an_intel_mac_is_told_before_anything_is_installed(make, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import platform; platform.system, platform.machine = lambda: 'Darwin', lambda: 'x86_64'"
    )

    result = make("run")

    assert result.returncode != 0
    assert result.stderr.startswith("Tercet cannot run on an Intel Mac")
    assert not (tmp_path / ".venv").exists()
