"""Reads XML one top-level element at a time. defusedxml shuts out entities, and these limits bound memory."""

from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import Any, cast
from xml.etree.ElementTree import Element
from xml.sax import ContentHandler, SAXParseException
from xml.sax.handler import feature_string_interning

from defusedxml import DTDForbidden
from defusedxml.expatreader import create_parser

from core.errors import BadInput
from formats.text import bad_line

MAX_MEGABYTES = 1000
MAX_DEPTH = 32
# In one child of the root, which is held whole.
MAX_HELD, MAX_HELD_ATTRIBUTES, MAX_HELD_MEGABYTES = 2_000_000, 3_000_000, 150
# The parser holds a tag whole, and keeps every name that it has met.
MAX_TAG_MEGABYTES, MAX_NAMES = 4, 10_000
BLOCK_BYTES = 2**20


class _Located(Element):
    __slots__ = ("line",)  # an XML attribute would cost each element a dictionary
    line: int


def line_of(element: Element) -> int:
    return cast(_Located, element).line


def top_elements(path: Path) -> Iterator[Element]:
    """The children of the root element. Only elements without children have text."""
    if path.stat().st_size > MAX_MEGABYTES * 2**20:
        raise BadInput(f"{path.name} is larger than {MAX_MEGABYTES} MB, the limit for XML.")
    reader = _Reader(path)
    with path.open("rb") as stream:
        while block := stream.read(BLOCK_BYTES):
            yield from reader.read(block)
    yield from reader.read(b"")


class _Reader(ContentHandler):
    def __init__(self, path: Path) -> None:
        self.path, self.parser, self.text = path, create_parser(forbid_dtd=True), StringIO()
        self.parser.setContentHandler(self)
        self.parser.setFeature(feature_string_interning, True)  # or each attribute keeps a copy of its name
        self.unclosed: list[Element] = []
        self.finished: list[Element] = []
        self.names: set[str] = set()
        self.held = self.held_attributes = self.held_bytes = self.tag_bytes = 0

    def read(self, block: bytes) -> list[Element]:
        """Returns the elements that the block completes. An empty block ends the file."""
        self.finished, before = [], self._place()
        try:
            self.parser.feed(block)
            if not block:
                self.parser.close()
        except BadInput:
            raise
        except DTDForbidden:
            raise self._refusal("XML with a DOCTYPE is not read. Remove that line.") from None
        except (SAXParseException, LookupError, ValueError) as error:  # the last two: unknown encodings
            cause = error.getMessage() if isinstance(error, SAXParseException) else error
            raise self._refusal(f"this is not valid XML: {cause}.") from None
        self.held_bytes += len(block)
        # The parser stays at the start of a tag until it has all of it.
        self.tag_bytes = len(block) + (self.tag_bytes if self._place() == before else 0)
        for size, limit, what in (
            (self.held_attributes, MAX_HELD_ATTRIBUTES, "attributes in one element"),
            (self.held_bytes / 2**20, MAX_HELD_MEGABYTES, "MB in one element"),
            (self.tag_bytes / 2**20, MAX_TAG_MEGABYTES, "MB in one tag"),
            (len(self.names), MAX_NAMES, "different names of tags and attributes"),
        ):
            if size > limit:
                raise self._refusal(f"there are more than {limit:,} {what}.")
        return self.finished

    def startElement(self, name: str, attrs: Any) -> None:
        element = _Located(name, dict(attrs.items()))
        element.line, self.text = self.parser.getLineNumber(), StringIO()
        self.names.update([name], element.attrib)
        if len(self.unclosed) > 1:
            self.unclosed[-1].append(element)
            self.held, self.held_attributes = self.held + 1, self.held_attributes + len(element.attrib)
        else:
            self.held = self.held_attributes = self.held_bytes = 0
        if self.held > MAX_HELD:
            line = line_of(self.unclosed[1])
            raise bad_line(self.path, line, f"this element holds more than {MAX_HELD:,} others.")
        if len(self.unclosed) == MAX_DEPTH:
            raise self._refusal(f"elements are nested more than {MAX_DEPTH} deep.")
        self.unclosed.append(element)

    def characters(self, content: str) -> None:
        self.text.write(content)

    def endElement(self, name: str) -> None:
        element = self.unclosed.pop()
        element.text = None if len(element) else self.text.getvalue()
        if len(self.unclosed) == 1:
            self.finished.append(element)

    def _place(self) -> tuple[int, int]:
        return self.parser.getLineNumber(), self.parser.getColumnNumber()

    def _refusal(self, cause: str) -> BadInput:
        return bad_line(self.path, self.parser.getLineNumber(), cause)
