"""`lint-imports` sees imports. A string can reach a higher layer too: as a job's kind, a path or a route."""

import ast
import re
import tomllib
from pathlib import Path

from jobs.kinds import all_kinds

ROOT = Path(__file__).parent.parent
CONTRACTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
LAYERS = next(contract["layers"] for contract in CONTRACTS if contract["type"] == "layers")
DEPTH = {package: depth for depth, layer in enumerate(LAYERS) for package in layer.split(" | ")}


def packages_named(source, kinds):
    """Each line at which the source names a package by a string, with that package."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            package, _, rest = node.value.partition(".")
            if node.value in kinds:
                yield node.lineno, kinds[node.value]
            elif package in DEPTH and rest and any((ROOT / package).glob(f"{rest.split('.')[0]}*")):
                yield node.lineno, package
        elif isinstance(node, ast.Call) and re.match(r"(reverse|redirect)\('", ast.unparse(node)):
            yield node.lineno, "frontend"


def test_no_layer_names_a_higher_one_by_a_string():
    kinds = {name: kind.work.__module__.partition(".")[0] for name, kind in all_kinds().items()}
    sample = 'reverse("logout")\nkind_named("train_model")\nimport_string("releases.freeze.x")'
    assert sorted(packages_named(sample, kinds)) == [(1, "frontend"), (2, "training"), (3, "releases")]

    upward = [
        f"{path.relative_to(ROOT)}:{line} names {named}"
        for package, depth in DEPTH.items()
        for path in (ROOT / package).rglob("*.py")
        if "migrations" not in path.parts
        for line, named in packages_named(path.read_text(), kinds)
        if DEPTH[named] < depth
    ]

    assert upward == []
