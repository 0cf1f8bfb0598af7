"""An export as a streamed HTTP response, for the page and the API alike."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from core.errors import BadInput
from pipeline.recount import refuse_long_recount
from projects.models import Project
from releases.models import Release

if TYPE_CHECKING:
    from releases.exports.frames import Estimate

CONTENT_TYPES = {
    "zip": "application/zip",
    "csv": "text/csv; charset=utf-8",
    "parquet": "application/vnd.apache.parquet",
}
# Nearly ten hours of footage. A download holds one of the site's threads, and cannot be resumed.
MOST_FRAMES = 1_000_000


def attachment(file_name: str) -> dict[str, Any]:
    return {
        "Content-Disposition": content_disposition_header(True, file_name),
        "Cache-Control": "private, no-store",
    }


def estimate_frames(
    project: Project, release: Release | None, format_name: str, split: str | None, with_model: bool = False
) -> "Estimate":
    from releases.exports.export import open_export

    if release is None:
        refuse_long_recount(project)
    with open_export(project, release, format_name, split, with_frames=True, with_model=with_model) as export:
        assert export.frames
        return export.frames.estimate()


def download(
    project: Project,
    release: Release | None,
    format_name: str,
    split: str | None,
    with_frames: bool,
    suffix: str = "zip",
    with_model: bool = False,
    with_notes: bool = False,
) -> StreamingHttpResponse:
    from releases.exports.archives import zipped
    from releases.exports.export import open_export

    def stream() -> Iterator[bytes]:
        with open_export(project, release, format_name, split, with_frames, with_model, with_notes) as export:
            if export.frames and export.frames.count > MOST_FRAMES:
                raise BadInput(
                    f"That is {export.frames.count:,} frames, and a download takes at most {MOST_FRAMES:,}. "
                    "Take one split at a time, or run tercet export --frames on the server."
                )
            chunks = zipped(export.files()) if suffix == "zip" else export.table(suffix).chunks
            yield " ".join(export.notes).encode()
            yield from filter(None, chunks)

    if release is None:
        refuse_long_recount(project)
    name = "-".join(str(part) for part in (project.slug, release, format_name, split) if part)
    return streamed(stream(), name, suffix)


def streamed(body: Iterator[bytes], name: str, suffix: str) -> StreamingHttpResponse:
    """The first chunk is the notes, so that a refusal is raised before the response begins."""
    notes = next(body).decode()
    headers = attachment(f"{name}.{suffix}") | {"Tercet-Contents": notes}
    return StreamingHttpResponse(body, content_type=CONTENT_TYPES[suffix], headers=headers)
