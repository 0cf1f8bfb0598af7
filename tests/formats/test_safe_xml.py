import pytest

from core.errors import BadInput
from formats.safe_xml import line_of, top_elements

MB = 2**20


def test_elements_keep_their_text_and_lines_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("formats.safe_xml.BLOCK_BYTES", 7)
    path = tmp_path / "file.xml"
    path.write_text('<a xmlns="urn:a">\n<b c="é">\n<d>sit &amp;\nstand</d></b>\n<e/></a>', "utf-16")

    first, second = top_elements(path)

    assert (first.tag, first.attrib, first.findtext("d")) == ("b", {"c": "é"}, "sit &\nstand")
    assert [line_of(element) for element in (first, first[0], second)] == [2, 3, 5]


def test_a_tag_is_limited_but_text_of_the_same_size_is_not(tmp_path):
    path, long = tmp_path / "file.xml", "w" * 6 * MB
    path.write_text(f'<a><b c="{long[: 3 * MB]}">{long}</b></a>')
    assert next(top_elements(path)).text == long

    path.write_text(f'<a>\n<b c="{long}"/></a>')
    with pytest.raises(BadInput, match=r"line 2: .* more than 4 MB in one tag"):
        list(top_elements(path))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "line 1: .* no element found"),
        ("<a>\n<b/>\n", "line 3: .* no element found"),
        ("<a>\n<b>&c;</b></a>", "line 2: .* undefined entity"),
        ('<?xml version="1.0" encoding="nonsense"?><a/>', "unknown encoding"),
        ('\n<!DOCTYPE a SYSTEM "other.dtd"><a/>', "line 2: .* DOCTYPE"),
    ],
)
def test_bad_xml_is_refused_with_its_line_and_cause(tmp_path, content, message):
    path = tmp_path / "file.xml"
    path.write_text(content)
    with pytest.raises(BadInput, match=message):
        list(top_elements(path))
