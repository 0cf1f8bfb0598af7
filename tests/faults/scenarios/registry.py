from collections.abc import Callable, Iterator
from pathlib import Path

Scenario = Callable[[Path], Iterator[None]]
SCENARIOS: dict[str, Scenario] = {}


def scenario(function: Scenario) -> Scenario:
    SCENARIOS[function.__name__] = function
    return function
