"""JSON of bounded depth. Django bounds its size."""

from typing import IO, Any

from rest_framework import parsers
from rest_framework.exceptions import ParseError

MOST_DEPTH = 32
TOO_DEEP = f"The request is nested too deeply. The limit is {MOST_DEPTH} levels."


class ShallowJson(parsers.JSONParser):
    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> Any:
        try:
            parsed = super().parse(stream, media_type, parser_context)
        except RecursionError:
            raise ParseError(TOO_DEEP) from None
        level: list[Any] = [parsed] if isinstance(parsed, (list, dict)) else []
        for _ in range(MOST_DEPTH):
            level = [
                inner
                for outer in level
                for inner in (outer.values() if isinstance(outer, dict) else outer)
                if isinstance(inner, (list, dict))
            ]
            if not level:
                return parsed
        raise ParseError(TOO_DEEP)
