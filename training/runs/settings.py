"""The settings of a training run: what each means, and which values it takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from core.errors import BadInput

LONGEST_TEXT = 300


@dataclass(frozen=True)
class Setting:
    """Takes values of its default's type: a number within `bounds`, one of `choices`, or any text."""

    default: bool | int | float | str
    help: str
    bounds: tuple[float, float] = (0, 0)
    choices: tuple[str, ...] = ()
    formerly: str | None = None  # what runs and weights that are older than the setting had

    def wanted_instead_of(self, value: Any) -> str:
        """Empty if the value will do."""
        if isinstance(self.default, bool):
            return "" if isinstance(value, bool) else "true or false"
        if self.choices:
            return "" if value in self.choices else f"one of {', '.join(self.choices)}"
        if isinstance(self.default, str):
            fits = isinstance(value, str) and len(value) <= LONGEST_TEXT and value.isprintable()
            return "" if fits else f"a line of at most {LONGEST_TEXT} characters"
        least, greatest = self.bounds
        if type(value) in (int, type(self.default)) and least <= value <= greatest:
            return ""
        number = "a whole number" if isinstance(self.default, int) else "a number"
        return f"{number} from {least:g} to {greatest:g}"


def as_stored(settings: Mapping[str, Setting], stored: dict[str, Any]) -> dict[str, Any]:
    """The values of a run or of weights, which may be from before a setting was added."""
    former = {name: setting.formerly for name, setting in settings.items() if setting.formerly}
    return completed(settings, former | stored)


def completed(settings: Mapping[str, Setting], given: object) -> dict[str, Any]:
    """The given values, checked, over the defaults."""
    if not isinstance(given, dict) or given.keys() - settings.keys():
        raise BadInput(f"This kind of run has these settings: {', '.join(settings) or 'none'}.")
    chosen = {name: given.get(name, setting.default) for name, setting in settings.items()}
    for name, value in chosen.items():
        if wanted := settings[name].wanted_instead_of(value):
            raise BadInput(f"The setting {name} must be {wanted}.")
    return chosen
