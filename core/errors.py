from collections.abc import Iterator
from contextlib import contextmanager


class BadInput(ValueError):
    """Something a user gave us cannot be used. The message names the cause and is shown as it is."""


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Turns any error into BadInput. Model libraries and their HTTP clients each raise kinds of their own."""
    try:
        yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise BadInput(f"{failure}: {cause}") from error
