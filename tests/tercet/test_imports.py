import os
import subprocess
import sys

from tercet.cli import main

SLOW = {"numpy", "polars", "rest_framework.views", "av", "torch"}


def slow_imports(code, **variables):
    listing = f"{code}; import sys; print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", listing], env=os.environ | variables, text=True)
    return SLOW & set(output.split())


def test_help_imports_nothing_slow():
    modules = (main.get_command(None, name).callback.__module__ for name in main.list_commands(None))

    assert not slow_imports(f"import tercet.cli, {', '.join(modules)}")


def test_a_command_that_only_counts_loads_neither_the_admin_nor_the_api(tmp_path):
    code = "from tercet.processes.startup import start_django; start_django(); import quality.totals"

    assert not slow_imports(code, TERCET_DATA=str(tmp_path), DJANGO_SETTINGS_MODULE="tercet.settings")
