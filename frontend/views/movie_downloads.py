"""A movie's footage to take away: any stretch of it, or all of it with its ground truth drawn on."""

import io
import re
from collections.abc import Iterator
from functools import partial

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET
from rest_framework.exceptions import APIException

from core.errors import BadInput
from frontend.views.results.access import results_project
from movies.addresses import withheld_times
from movies.files import part_name, parts_over
from movies.models import Movie
from movies.storage.files import media
from movies.storage.scratch import scratch_folder
from movies.views import whole_file
from movies.windows import clock, parse_window
from releases.drawn_movies import drawing_of, is_current, start_drawing
from releases.exports.downloads import attachment

READ_BYTES = 2**20


def downloads(request: HttpRequest, slug: str, movie_id: int) -> HttpResponse:
    movie = _movie(request, slug, movie_id)
    if request.method == "POST":
        try:
            start_drawing(movie)
        except BadInput as error:
            messages.error(request, str(error))
        return redirect(request.path)
    drawing = drawing_of(movie)
    context = {
        "project": movie.project,
        "movie": movie,
        "drawing": drawing,
        "current": drawing.file_name and not drawing.working and is_current(movie, drawing.file_name),
    }
    return render(request, "results/movie_downloads.html", context)


@require_GET
def drawn(request: HttpRequest, slug: str, movie_id: int) -> HttpResponseBase:
    movie = _movie(request, slug, movie_id)
    if name := drawing_of(movie).file_name:
        saved_as, private = f"{movie}-labelled.mp4", {"Cache-Control": "private, no-store"}
        return FileResponse(media.open(name), as_attachment=True, filename=saved_as, headers=private)
    return redirect("movie-downloads", slug, movie_id)


@require_GET
def clip(request: HttpRequest, slug: str, movie_id: int) -> HttpResponseBase:
    movie = _movie(request, slug, movie_id)
    try:
        start_ms, end_ms = _stretch(movie, request.GET.get("start", ""), request.GET.get("end", ""))
        body = _clip(movie, start_ms, end_ms)
        headers = {"Content-Length": next(body).decode()}  # so that a refusal comes before the response
    except (BadInput, APIException) as error:
        messages.error(request, str(error))
        return redirect(reverse("movie-downloads", args=[slug, movie_id], query=request.GET))
    headers |= attachment(f"{movie}-{start_ms / 1000}-{end_ms / 1000}.mp4")
    return StreamingHttpResponse(body, content_type="video/mp4", headers=headers)


def _movie(request: HttpRequest, slug: str, movie_id: int) -> Movie:
    return get_object_or_404(results_project(request, slug).movies, pk=movie_id)


def _stretch(movie: Movie, start: str, end: str) -> tuple[int, int]:
    # A bout's times can have a fourth decimal.
    start_ms, end_ms = parse_window(re.sub(r"(\.\d{3})\d+", r"\1", f"{start}-{end}"))
    start_ms, end_ms = max(start_ms, movie.cut_from_ms), min(end_ms, movie.cut_to_ms)
    if start_ms >= end_ms:
        raise BadInput(f"The movie {movie} has no footage from {start} to {end}.")
    margin = movie.interval_ms // 2
    if withheld := withheld_times(movie, start_ms - margin + 1, end_ms + margin):
        raise BadInput(
            f"The footage at {clock(min(withheld))} is flagged or excluded. Choose a stretch without it."
        )
    return start_ms, end_ms


def _clip(movie: Movie, start_ms: int, end_ms: int) -> Iterator[bytes]:
    """Its size, and then its bytes."""
    from movies.long_clips import write_clip

    parts = (
        (part, io.BytesIO(whole_file(movie.pk, part_name(movie.pk, part.index))))
        for part in parts_over(movie, start_ms, end_ms)
    )
    with scratch_folder() as folder:
        write_clip(parts, start_ms, end_ms, path := folder / "clip.mp4")
        yield str(path.stat().st_size).encode()
        with path.open("rb") as file:
            yield from iter(partial(file.read, READ_BYTES), b"")
