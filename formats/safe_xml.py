"""XML without a document type, and so without entities, read one top-level element at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from formats.errors import BadInput
from formats.text import bad_line

MAX_MEGABYTES = 1000
MAX_DEPTH = 32
MAX_HELD = 2_000_000  # elements inside one child of the root, which is held whole
LINE = "line number"  # no attribute's name can have a space


def line_of(element: Element) -> int:
    return int(element.attrib[LINE])


def top_elements(path: Path) -> Iterator[Element]:
    """The children of the root element."""
    if path.stat().st_size > MAX_MEGABYTES * 2**20:
        raise BadInput(f"{path.name} is larger than {MAX_MEGABYTES} MB, the limit for XML.")
    parser, builder = expat.ParserCreate(), TreeBuilder()
    unclosed: list[Element] = []
    finished: list[Element] = []
    held = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal held
        held = held + 1 if len(unclosed) > 1 else 0
        if held > MAX_HELD:
            raise bad_line(path, line_of(unclosed[1]), f"this element holds more than {MAX_HELD:,} others.")
        if len(unclosed) == MAX_DEPTH:
            raise bad_line(path, parser.CurrentLineNumber, f"elements are nested more than {MAX_DEPTH} deep.")
        unclosed.append(builder.start(tag, {**attributes, LINE: str(parser.CurrentLineNumber)}))

    def end(tag: str) -> None:
        builder.end(tag)
        element = unclosed.pop()
        if len(unclosed) == 1:
            unclosed[0].remove(element)
            finished.append(element)

    def refuse_doctype(*_: object) -> NoReturn:
        raise bad_line(path, parser.CurrentLineNumber, "XML with a DOCTYPE is not read. Remove that line.")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = builder.data, refuse_doctype
    with path.open("rb") as stream:
        while True:
            data = stream.read(2**22)
            try:
                parser.Parse(data, not data)
            except BadInput:
                raise
            except (expat.ExpatError, LookupError, ValueError) as error:  # the last two: unknown encodings
                cause = str(error).partition(": line")[0]
                raise bad_line(path, parser.CurrentLineNumber, f"this is not valid XML: {cause}.") from None
            yield from finished
            finished.clear()
            if not data:
                return
