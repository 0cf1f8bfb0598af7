"""XML without a document type, and so without entities, read one top-level element at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn, cast
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from core.errors import BadInput
from formats.text import bad_line

MAX_MEGABYTES = 1000
MAX_DEPTH = 32
# In one child of the root, which is held whole.
MAX_HELD, MAX_HELD_ATTRIBUTES, MAX_HELD_MEGABYTES = 2_000_000, 3_000_000, 150
# The parser holds a tag whole, and keeps every name that it has met.
MAX_TAG_MEGABYTES, MAX_NAMES = 4, 10_000


class _Located(Element):
    __slots__ = ("line",)  # an XML attribute would cost each element a dictionary
    line: int


def line_of(element: Element) -> int:
    return cast(_Located, element).line


def top_elements(path: Path) -> Iterator[Element]:
    """The children of the root element."""
    if path.stat().st_size > MAX_MEGABYTES * 2**20:
        raise BadInput(f"{path.name} is larger than {MAX_MEGABYTES} MB, the limit for XML.")
    parser, builder = expat.ParserCreate(), TreeBuilder(_Located)
    unclosed: list[Element] = []
    finished: list[Element] = []
    held = held_attributes = held_from = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal held, held_attributes, held_from
        if len(unclosed) > 1:
            held, held_attributes = held + 1, held_attributes + len(attributes)
        else:
            held, held_attributes, held_from = 0, 0, parser.CurrentByteIndex
        if held > MAX_HELD:
            raise bad_line(path, line_of(unclosed[1]), f"this element holds more than {MAX_HELD:,} others.")
        if len(unclosed) == MAX_DEPTH:
            raise bad_line(path, parser.CurrentLineNumber, f"elements are nested more than {MAX_DEPTH} deep.")
        element = cast(_Located, builder.start(tag, attributes))
        element.line = parser.CurrentLineNumber
        unclosed.append(element)

    def end(tag: str) -> None:
        builder.end(tag)
        element = unclosed.pop()
        if len(unclosed) == 1:
            unclosed[0].remove(element)
            finished.append(element)

    def refuse_doctype(*_: object) -> NoReturn:
        raise bad_line(path, parser.CurrentLineNumber, "XML with a DOCTYPE is not read. Remove that line.")

    def check_size(read: int) -> None:
        for size, limit, what in (
            (held_attributes, MAX_HELD_ATTRIBUTES, "attributes in one element"),
            ((read - held_from) / 2**20, MAX_HELD_MEGABYTES, "MB in one element"),
            ((read - parser.CurrentByteIndex) / 2**20, MAX_TAG_MEGABYTES, "MB in one tag"),
            (len(parser.intern), MAX_NAMES, "different names of tags and attributes"),
        ):
            if size > limit:
                raise bad_line(path, parser.CurrentLineNumber, f"there are more than {limit:,} {what}.")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, refuse_doctype
    with path.open("rb") as stream:
        while True:
            data = stream.read(2**20)
            try:
                parser.Parse(data, not data)
            except BadInput:
                raise
            except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: unknown encodings
                cause = str(error).partition(": line")[0]
                raise bad_line(path, parser.CurrentLineNumber, f"this is not valid XML: {cause}.") from None
            check_size(stream.tell())
            yield from finished
            finished.clear()
            if not data:
                return
