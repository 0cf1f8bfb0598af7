"""Plain data and numeric arrays from a pickle, without unpickling: nothing is imported or called."""

import codecs
import io
import pickletools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from core.errors import BadInput
from formats.text import shown

MAX_MEGABYTES = 100
MAX_STEPS = 5_000_000  # a step of one byte can take a hundred in memory
OPCODES = {opcode.code.encode("latin-1"): opcode for opcode in pickletools.opcodes}
LITERAL = re.compile(r"(BIN)?(INT[12]?|FLOAT)|LONG[14]?|(SHORT_)?(BIN)?(STRING|UNICODE8?|BYTES8?)")
CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
ITEMS_TAKEN = {
    "TUPLE1": 1,
    "TUPLE2": 2,
    "TUPLE3": 3,
    "APPEND": 1,
    "SETITEM": 2,
    "EMPTY_LIST": 0,
    "EMPTY_DICT": 0,
}
KNOWN_NAMES = re.compile(
    r"numpy[\w.]* (_reconstruct|_frombuffer|scalar|dtype|ndarray|array)|_codecs encode"
    r"|collections (OrderedDict|defaultdict)|(builtins|__builtin__) (list|dict|bytes)"
)


@dataclass(frozen=True)
class Name:
    """Stands for a class or function that the pickle asks for."""

    name: str


@dataclass
class Type:
    code: str
    byte_order: str = "<"

    def dtype(self) -> np.dtype:
        if not re.fullmatch(r"[<>|=]([biuf][1248]|[SU][0-9]{1,3})", self.byte_order + self.code):
            raise BadInput(f"it holds an array of {shown(self.code)}, which is not numbers or text")
        return np.dtype(self.byte_order + self.code)


def load_plain_pickle(path: Path) -> Any:
    if path.stat().st_size > MAX_MEGABYTES * 2**20:
        raise BadInput(f"{path.name} is larger than {MAX_MEGABYTES} MB, the limit for a pickle.")
    data = path.read_bytes()
    try:
        return _Reader(data).run()
    except BadInput as error:
        raise BadInput(f"{path.name} cannot be read safely: {error}.") from None
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, SystemError):
        raise BadInput(f"{path.name} is not a pickle of plain data, or is damaged.") from None


class _Reader:
    """Pickle's stack machine, with only the instructions that build data."""

    def __init__(self, data: bytes) -> None:
        self.stream = io.BytesIO(data)
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}
        self.bytes_left = 2 * len(data)  # a reference costs two bytes, however much it repeats

    def run(self) -> Any:
        for _ in range(MAX_STEPS):
            if (opcode := OPCODES[self.stream.read(1)]).name == "STOP":
                return self.stack.pop()
            argument: Any
            if opcode.name == "STRING":  # pickletools takes only ASCII, but Python 2 kept arrays in these
                argument = codecs.decode(self.stream.readline().strip()[1:-1], "unicode_escape")
            else:
                argument = opcode.arg.reader(self.stream) if opcode.arg else None
            self.step(opcode.name, argument)
        raise BadInput(f"it has more than {MAX_STEPS:,} instructions")

    def step(self, name: str, argument: Any) -> None:
        stack = self.stack
        if name.endswith("PUT") or name == "MEMOIZE":
            self.memo[len(self.memo) if argument is None else argument] = stack[-1]
        elif name.endswith("GET"):
            # Lists and dicts that repeat one another could stand for any amount of data.
            repeated = self.memo[argument]
            stack.append(None if isinstance(repeated, list | dict) else repeated)
        elif LITERAL.fullmatch(name) or name == "BYTEARRAY8" or name in CONSTANTS:
            stack.append(CONSTANTS.get(name, argument))
        elif name == "MARK":
            self.marks.append(len(stack))
        elif name in ITEMS_TAKEN or name in ("TUPLE", "LIST", "DICT", "APPENDS", "SETITEMS"):
            start = len(stack) - ITEMS_TAKEN[name] if name in ITEMS_TAKEN else self.marks.pop()
            items, stack[start:] = stack[start:], []
            self.gather(name, items)
        elif name in ("GLOBAL", "STACK_GLOBAL"):
            wanted = argument or " ".join([stack.pop(-2), stack.pop()])
            if len(wanted) > 100 or not KNOWN_NAMES.fullmatch(wanted):
                raise BadInput(f"it asks to run {shown(wanted.replace(' ', '.'))}")
            stack.append(Name(wanted.split()[1]))
        elif name == "REDUCE":
            stack.append(self.made(stack.pop(-2).name, stack.pop()))
        elif name == "BUILD":
            self.build(stack.pop())
        elif name not in ("PROTO", "FRAME", "READONLY_BUFFER"):
            raise BadInput("it holds objects other than numbers, text, lists, dicts and arrays")

    def gather(self, name: str, items: list[Any]) -> None:
        if "TUPLE" in name:
            self.stack.append(tuple(items))
        elif "LIST" in name:
            self.stack.append(items)
        elif "APPEND" in name:
            list.extend(self.stack[-1], items)
        else:
            if "DICT" in name:
                self.stack.append({})
            if not all(isinstance(key, str | int) for key in items[::2]):
                raise BadInput("it has a dict whose keys are not text or whole numbers")
            dict.update(self.stack[-1], zip(items[::2], items[1::2], strict=True))

    def made(self, name: str, arguments: tuple) -> Any:
        match name, arguments:
            case "dtype", (str(code), *_):
                return Type(code)
            case "scalar", (Type() as kind, data):
                return self.array(data, kind, (), "C").item()
            case "_frombuffer", (data, Type() as kind, shape, order):
                return self.array(data, kind, shape, order)
            case "array", (list(rows),):  # as Tercet's own bundles spell them
                return rows
            case "encode", (str(text), "latin1"):
                return text
            case "bytes", ():
                return b""
            case "OrderedDict" | "defaultdict", () | (Name(),):
                return {}
            case "_reconstruct", _:
                return Name("unbuilt")  # until BUILD gives its contents
        raise ValueError(name)

    def build(self, state: Any) -> None:
        match self.stack[-1], state:
            case Type() as kind, (_, str(byte_order), *_):
                kind.byte_order = byte_order
            case Name("unbuilt"), (_, shape, Type() as kind, is_fortran, data):
                self.stack[-1] = self.array(data, kind, shape, "F" if is_fortran else "C")
            case _:
                raise ValueError("state")

    def array(self, data: Any, kind: Type, shape: Any, order: Any) -> np.ndarray:
        self.bytes_left -= len(data)
        if self.bytes_left < 0:
            raise BadInput("it repeats far more data than it holds")
        buffer = data.encode("latin-1") if isinstance(data, str) else data
        return np.frombuffer(buffer, kind.dtype()).reshape([int(side) for side in shape[:4]], order=order)
