"""Label maps: protobuf text of `label { name label_id label_type }` or `item { name id }`."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal

from core.errors import BadInput
from formats.text import bad_line, shown

MAX_MEGABYTES = 4
MAX_LABELS = 10_000
MAX_ID = 2**31 - 1

POSE, PERSON_OBJECT, PERSON_PERSON = "pose", "person-object", "person-person"
LABEL_TYPES = {
    POSE: "PERSON_MOVEMENT",
    PERSON_OBJECT: "OBJECT_MANIPULATION",
    PERSON_PERSON: "PERSON_INTERACTION",
}
GROUPS = {label_type: group for group, label_type in LABEL_TYPES.items()}

TOKEN = re.compile(r"""\s+|#.*|[,;:]|("(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\w.+-]+|.)""")
FIELDS = ("name", "display_name", "id", "label_id", "label_type")
OPENING, CLOSING = ("{", "<", "["), ("}", ">", "]")
ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9a-fA-F]{1,2})|(u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8})|(.))")
# Other tools take the name to be whatever stands between the first two double quotes.
ESCAPED = str.maketrans({"\\": "\\\\", '"': "\\042", "\n": "\\n", "\r": "\\r", "\t": "\\t"})


@dataclass(frozen=True)
class Label:
    id: int
    name: str
    group: str | None = None  # POSE, PERSON_OBJECT, PERSON_PERSON, or a group of the user's own


def is_label_map(text: str) -> bool:
    return re.search(r"^[ \t]*(label|item)\s*+:?\s*+\[?\s*+[{<]", text, re.MULTILINE) is not None


def parse_label_map(path: Path, text: str) -> list[Label]:
    labels: dict[int, Label] = {}
    for line, fields in _entries(path, text):
        # Protobuf's writers leave out a field that is 0. After the first label, that is likelier a slip.
        number = fields.get("label_id", fields.get("id", None if labels else "0"))
        name = fields.get("name", "").strip()
        if not name or name.startswith("/m/"):  # TensorFlow's maps have a machine's id there
            name = fields.get("display_name", name).strip()
        if number is None or not name:
            raise bad_line(path, line, "a label needs a name and an id.")
        if not re.fullmatch(r"[0-9]{1,10}", number) or int(number) > MAX_ID:
            raise bad_line(path, line, f"the id {shown(number)} is not a whole number from 0 to {MAX_ID:,}.")
        label_type = fields.get("label_type", "")
        label = Label(int(number), name, GROUPS.get(label_type, label_type or None))
        if labels.setdefault(label.id, label) != label:
            raise bad_line(path, line, f"the id {label.id} is already {shown(labels[label.id].name)}.")
        if len(labels) > MAX_LABELS:
            raise bad_line(path, line, f"a label map may have at most {MAX_LABELS:,} labels.")
    if not labels:
        raise BadInput(f'{path.name} has no labels. Each looks like: item {{ name: "walk" id: 1 }}')
    return list(labels.values())


def _tokens(text: str) -> Iterator[tuple[int, str]]:
    line = 1
    for match in TOKEN.finditer(text):
        if match[1]:
            yield line, match[1]
        else:
            line += match[0].count("\n")


def _entries(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The fields of each entry, with the line on which it starts. `item [{…}, {…}]` is several."""
    tokens = _tokens(text)
    for start, kind in tokens:
        if kind not in ("label", "item") or (bracket := next(tokens, (0, ""))[1]) not in OPENING:
            raise bad_line(path, start, f"expected 'item {{' or 'label {{', not {shown(kind)}.")
        if bracket != "[":
            yield start, _fields(path, start, tokens)
            continue
        for line, _ in takewhile(lambda token: token[1] != "]", tokens):
            yield line, _fields(path, line, tokens)


def _fields(path: Path, start: int, tokens: Iterator[tuple[int, str]]) -> dict[str, str]:
    """Reads up to the entry's closing brace, passing over other tools' fields."""
    fields: dict[str, str] = {}
    for line, key in tokens:
        if key in CLOSING:
            return fields
        _, value = next(tokens, (0, "}"))
        if not key.isidentifier() or value in (*CLOSING, '"', "'") or (key in FIELDS and value in OPENING):
            raise bad_line(path, line, f'expected a field such as name: "walk" near {shown(key)}.')
        depth = int(value in OPENING)
        while depth and (inner := next(tokens, None)):
            depth += (inner[1] in OPENING) - (inner[1] in CLOSING)
        if key in fields:
            raise bad_line(path, line, f"this label has {shown(key)} twice.")
        if key in FIELDS:
            fields[key] = _unquoted(path, line, value) if value[0] in "\"'" else value
    raise bad_line(path, start, "this label's closing brace is missing.")


def _unquoted(path: Path, line: int, literal: str) -> str:
    def unescaped(match: re.Match[bytes]) -> bytes:
        octal, hexadecimal, code_point, other = match.groups()
        if other:
            return codecs.decode(match[0], "unicode_escape").encode() if other in b"abfnrtv" else other
        if code_point:
            return chr(int(code_point[1:], 16)).encode()
        return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])

    try:
        return ESCAPE.sub(unescaped, literal[1:-1].encode()).decode()
    except (ValueError, OverflowError):
        raise bad_line(path, line, f"the escapes in {shown(literal)} do not spell UTF-8 text.") from None


def write_label_map(labels: Iterable[Label], kind: Literal["label", "item"]) -> bytes:
    """`label` keeps the groups; `item` is the form that trainers and the benchmark use."""
    lines = []
    for label in labels:
        lines += [f"{kind} {{", f"  name: {_quoted(label.name)}"]
        lines.append(f"  {'label_id' if kind == 'label' else 'id'}: {label.id}")
        if kind == "label" and label.group:
            lines.append(f"  label_type: {LABEL_TYPES.get(label.group) or _quoted(label.group)}")
        lines.append("}")
    return "".join(f"{line}\n" for line in lines).encode()


def _quoted(text: str) -> str:
    return f'"{text.translate(ESCAPED)}"'
