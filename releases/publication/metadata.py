"""A publication described for machines: CITATION.cff 1.2.0 and Croissant 1.0."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from releases.publication.terms import Author, Terms

TEXT, INTEGER, FLOAT = "sc:Text", "sc:Integer", "sc:Float"
CROISSANT_TERMS = (
    "citeAs column equivalentProperty extract field fileProperty fileObject fileSet format includes "
    "isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace "
    "samplingRate separator source subField transform"
)
CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in CROISSANT_TERMS.split()},
}


class Column(NamedTuple):
    name: str
    kind: str
    description: str


class Table(NamedTuple):
    name: str
    description: str
    columns: list[Column]

    @property
    def path(self) -> str:
        return f"tables/{self.name}.csv"


@dataclass(frozen=True)
class About:
    title: str
    description: str
    version: str
    frozen: date
    terms: Terms

    @property
    def citation(self) -> str:
        authors = ", ".join(map(str, self.terms.authors))
        cited = f"{authors} ({self.frozen.year}). {self.title}, version {self.version} [Data set]."
        return f"{cited} {self.terms.url}".strip()


def citation_file(about: About) -> str:
    """YAML reads JSON's strings, so that no text of the user's can become markup."""

    def quoted(text: str) -> str:
        return json.dumps(text, ensure_ascii=False)

    fields = {
        "cff-version": "1.2.0",
        "message": "If you use this dataset, please cite it as below.",
        "type": "dataset",
        "title": about.title,
        "abstract": about.description,
        "version": about.version,
        "date-released": about.frozen.isoformat(),
        "license": about.terms.licence,
        "url": about.terms.url,
    }
    lines = [*(f"{key}: {quoted(text)}" for key, text in fields.items() if text), "authors:"]
    for author in about.terms.authors:
        names = {"family-names" if author.given else "name": author.name}
        names |= {"given-names": author.given, "orcid": author.orcid}
        lines.append("  - " + "\n    ".join(f"{key}: {quoted(text)}" for key, text in names.items() if text))
    return "\n".join(lines) + "\n"


def croissant(about: About, tables: list[Table], digests: Mapping[str, str], has_clips: bool) -> str:
    """`digests` are the SHA-256 of each table's file, by its path."""
    files: list[dict[str, Any]] = [
        {
            "@type": "cr:FileObject",
            "@id": table.path,
            "name": table.path,
            "contentUrl": table.path,
            "encodingFormat": "text/csv",
            "sha256": digests[table.path],
        }
        for table in tables
    ]
    if has_clips:
        videos = {"@type": "cr:FileSet", "@id": "videos", "name": "videos", "encodingFormat": "video/mp4"}
        files.append(videos | {"includes": "clips/*/*.mp4"})
    described = {
        "@context": CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": about.title,
        "description": about.description,
        "version": _semantic(about.version),
        "datePublished": about.frozen.isoformat(),
        "license": about.terms.licence_url,
        "creator": [_creator(author) for author in about.terms.authors],
        "citeAs": about.citation,
        **({"url": about.terms.url} if about.terms.url else {}),
        "distribution": files,
        "recordSet": [_record_set(table) for table in tables],
    }
    return json.dumps(described, indent=2, ensure_ascii=False) + "\n"


def _semantic(version: str) -> str:
    """Croissant wants 1.0.0 for v1. A name that is not a number stays as it is."""
    numbers = re.fullmatch(r"[vV]?([0-9]+)(?:\.([0-9]+))?(?:\.([0-9]+))?", version)
    return ".".join(numbers.groups("0")) if numbers else version


def _creator(author: Author) -> dict[str, str]:
    creator = {"@type": "sc:Person" if author.given else "sc:Organization", "name": str(author)}
    return creator | ({"url": author.orcid} if author.orcid else {})


def _record_set(table: Table) -> dict[str, Any]:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{table.name}/{column.name}",
            "name": column.name,
            "description": column.description,
            "dataType": column.kind,
            "source": {"fileObject": {"@id": table.path}, "extract": {"column": column.name}},
        }
        for column in table.columns
    ]
    about = {"@id": table.name, "name": table.name, "description": table.description}
    return {"@type": "cr:RecordSet", **about, "field": fields}
