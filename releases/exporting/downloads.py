"""An export as a streamed HTTP response, for the page and the API alike."""

from collections.abc import Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from projects.models import Project
from releases.models import Release

CONTENT_TYPES = {"zip": "application/zip", "csv": "text/csv; charset=utf-8"}


def download(
    project: Project, release: Release | None, format_name: str, split: str | None, suffix: str = "zip"
) -> StreamingHttpResponse:
    from releases.exporting.export import open_export
    from releases.exporting.packing import zipped

    def stream() -> Iterator[bytes]:
        with open_export(project, release, format_name, split) as export:
            chunks = zipped(export.files()) if suffix == "zip" else export.table().chunks
            yield " ".join(export.notes()).encode()
            yield from filter(None, chunks)

    body = stream()
    notes = next(body).decode()  # so that a refusal is raised before the response begins
    name = "-".join(str(part) for part in (project.slug, release, format_name, split) if part)
    headers = {
        "Content-Disposition": content_disposition_header(True, f"{name}.{suffix}"),
        "Cache-Control": "private, no-store",
        "Tercet-Contents": notes,
    }
    return StreamingHttpResponse(body, content_type=CONTENT_TYPES[suffix], headers=headers)
