"""What the publisher decides: the licence, the authors, and what goes in besides the labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.errors import BadInput

# By SPDX id.
LICENCES = {
    "CC0-1.0": "any use, with no conditions",
    "CC-BY-4.0": "any use, with credit",
    "CC-BY-SA-4.0": "with credit, and changes shared alike",
    "CC-BY-NC-4.0": "non-commercial use, with credit",
    "CC-BY-NC-SA-4.0": "non-commercial, with credit, and changes shared alike",
    "CC-BY-NC-ND-4.0": "non-commercial, with credit, and no changed copies",
    "ODC-By-1.0": "a database, with credit",
    "ODbL-1.0": "a database, with credit, and changes shared alike",
}
AUTHOR_HELP = (
    "A person is “Family name, Given names”, with an ORCID iD after it if you like. "
    "A name with no comma, or in {braces}, is a group."
)
ORCID = re.compile(r"[\s,;(<]*(?:(?:https?://)?orcid\.org/)?((?:[0-9]{4}-){3}[0-9]{3}[0-9X])[)>]?\Z")
MOST_AUTHORS, LONGEST_LINE = 100, 300


@dataclass(frozen=True)
class Author:
    name: str  # a person's family name, or a group's name
    given: str = ""
    orcid: str = ""  # as an address

    def __str__(self) -> str:
        return f"{self.given} {self.name}".strip()


@dataclass(frozen=True)
class Terms:
    licence: str
    authors: Sequence[Author]
    title: str = ""
    url: str = ""
    clips: bool = True
    sound: bool = False
    columns: Sequence[str] = ()
    model_labels: bool = False
    names: bool = False  # of a whole scene's individuals

    @property
    def licence_url(self) -> str:
        return f"https://spdx.org/licenses/{self.licence}.html"


def read_terms(
    licence: str,
    author: Sequence[str],
    title: str = "",
    url: str = "",
    labels_only: bool = False,
    sound: bool = False,
    column: Sequence[str] = (),
    model_labels: bool = False,
    names: bool = False,
) -> Terms:
    """From the options that the command, the page and the API share."""
    authors = list(dict.fromkeys(_author(_line(text)) for text in author if text.strip()))
    if not 0 < len(authors) <= MOST_AUTHORS:
        raise BadInput(f"Name from 1 to {MOST_AUTHORS} authors. {AUTHOR_HELP}")
    if (url := _line(url)) and not re.fullmatch(r"https?://[^\s<>]+", url):
        raise BadInput("The address should start with https:// and have no spaces.")
    if sound and labels_only:
        raise BadInput("Sound comes only with the clips.")
    columns = list(dict.fromkeys(column))
    return Terms(licence, authors, _line(title), url, not labels_only, sound, columns, model_labels, names)


def _line(text: str) -> str:
    line = " ".join(text.split())
    if len(line) > LONGEST_LINE or re.search("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", line):
        raise BadInput(f"A title, address or author is plain text of up to {LONGEST_LINE} characters.")
    return line


def _author(text: str) -> Author:
    found = ORCID.search(text)
    name, orcid = (text[: found.start()], f"https://orcid.org/{found[1]}") if found else (text, "")
    is_braced = name.startswith("{") and name.endswith("}")
    parts = [part.strip() for part in ([name[1:-1]] if is_braced else name.split(","))]
    if len(parts) > 2 or not all(parts) or "orcid.org" in name or (";" in name and not is_braced):
        raise BadInput(f"“{text}” is not one author. {AUTHOR_HELP}")
    return Author(parts[0], "".join(parts[1:]), orcid)
