"""A project's movies, and the uploads that become movies."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation.models import Submission
from consensus.models import Truth
from core.errors import BadInput
from movies.models import Movie, Split
from movies.new_movie import AlreadyAdded
from pipeline import steering
from pipeline.api.changes import Strict, changed_fields
from pipeline.api.requests import ShortList, read
from pipeline.ingest import uploads
from pipeline.ingest.intake import delete_movie
from pipeline.ingest.progress import Progress, progress_of
from pipeline.models import Upload
from pipeline.movie_changes import save_movie
from pipeline.movie_columns import set_columns
from projects.access import Right, project_for, rights_in
from projects.models import Project


class MovieSerializer(serializers.Serializer):
    """A movie and its progress."""

    id = serializers.IntegerField(source="movie.pk")
    name = serializers.CharField(source="movie.name", help_text="Its video id in exports.")
    sha256 = serializers.CharField(source="movie.sha256")
    split = serializers.CharField(source="movie.split")
    group = serializers.CharField(source="movie.group")
    columns = serializers.SerializerMethodField(
        help_text="Your own, as text by name. Null for annotators and reviewers, who label blind."
    )
    first = serializers.BooleanField(source="movie.first")
    paused = serializers.BooleanField(source="movie.paused")
    given_to = serializers.SerializerMethodField(
        help_text="Usernames; none is everyone. Null but for admins."
    )
    too_few = serializers.SerializerMethodField(help_text="Says so if those people are too few. Else empty.")
    duration_ms = serializers.IntegerField(source="movie.duration_ms", allow_null=True)
    state = serializers.CharField(
        help_text="preparing, recounting, labelling, done, failed, cancelled or no video"
    )
    keyframes = serializers.IntegerField(help_text="An estimate until the movie is fully cut.")
    done = serializers.DictField(child=serializers.IntegerField(), help_text="Keyframes past each stage.")

    def get_columns(self, progress: Progress) -> dict[str, str] | None:
        return progress.movie.columns or {} if Right.RESEARCH in self.context["rights"] else None

    def get_given_to(self, progress: Progress) -> list[str] | None:
        return self.context["names"][progress.movie.pk] if Right.MANAGE in self.context["rights"] else None

    def get_too_few(self, progress: Progress) -> str:
        return str(self.context["shortages"].get(progress.movie.pk, ""))


class Sure(serializers.Serializer):
    sure = serializers.BooleanField(default=False, help_text="Needed where labels or answers would be lost.")


class MovieChanges(Strict):
    name = serializers.CharField(max_length=200, required=False)
    split = serializers.ChoiceField(Split.values, required=False, help_text="Its group moves with it.")
    group = serializers.CharField(max_length=100, allow_blank=True, required=False)
    first = serializers.BooleanField(required=False, help_text="Its tasks come before other movies'.")
    paused = serializers.BooleanField(required=False, help_text="It gives no more tasks.")
    given_to = ShortList(
        child=serializers.CharField(max_length=150),
        max_length=1000,
        required=False,
        allow_null=True,
        help_text="The usernames of the only people who get its tasks. Null or empty is everyone.",
    )
    columns = serializers.DictField(
        required=False,
        child=serializers.CharField(allow_blank=True, allow_null=True),
        help_text="Those to change. Null or empty text takes a value away.",
    )


class UploadSerializer(serializers.ModelSerializer):
    class Meta:
        model = Upload
        fields = ["id", "file_name", "size", "fingerprint", "split", "group", "window", "received"]
        read_only_fields = ["id", "received"]


class NewMovieSerializer(serializers.Serializer):
    upload = serializers.UUIDField()


class PieceSerializer(serializers.Serializer):
    offset = serializers.IntegerField(min_value=0, default=0)


class Movies(generics.GenericAPIView):
    serializer_class = MovieSerializer

    @extend_schema(operation_id="projects_movies_list", responses=MovieSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The project's movies, oldest first, with their progress."""
        project = project_for(request.user, slug, Right.VIEW)
        page = self.paginate_queryset(project.movies.order_by("pk"))
        return self.get_paginated_response(_described(request, project, page or []))

    @extend_schema(request=NewMovieSerializer, responses={201: MovieSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Makes a movie of a complete upload. A file that the project already has gives 409."""
        project = project_for(request.user, slug, Right.MANAGE)
        upload = _upload(request, slug, read(NewMovieSerializer, request.data)["upload"])
        try:
            return Response(_described(request, project, [uploads.finish(upload)])[0], status=201)
        except AlreadyAdded as notice:
            return Response({"detail": str(notice)}, status=409)


class OneMovie(APIView):
    @extend_schema(responses=MovieSerializer)
    def get(self, request: Request, slug: str, movie_id: int) -> Response:
        """One movie, with its progress."""
        project = project_for(request.user, slug, Right.VIEW)
        return Response(_described(request, project, [get_object_or_404(project.movies, pk=movie_id)])[0])

    @extend_schema(request=MovieChanges, responses=MovieSerializer)
    def patch(self, request: Request, slug: str, movie_id: int) -> Response:
        """Changes what is named, of the movie and of its own columns. The rest stays as it is."""
        project = project_for(request.user, slug, Right.MANAGE)
        movie, asked = get_object_or_404(project.movies, pk=movie_id), read(MovieChanges, request.data)
        cells = asked.pop("columns", {})
        steered = {name: asked.pop(name) for name in steering.FIELDS if name in asked}
        with transaction.atomic():
            if steered:
                steering.steer(project, project.movies.filter(pk=movie.pk), **steered)
            save_movie(movie, changed_fields(movie, asked))
            set_columns(project, {movie.pk: {name: value or "" for name, value in cells.items()}})
        return self.get(request, slug, movie_id)

    @extend_schema(parameters=[Sure], responses={204: None})
    def delete(self, request: Request, slug: str, movie_id: int) -> Response:
        """Deletes the movie for good, with its footage, boxes, answers and labels."""
        movies = project_for(request.user, slug, Right.MANAGE).movies.filter(pk=movie_id)
        require_sure(request, get_object_or_404(movies), movies)
        delete_movie(movie_id)
        return Response(status=204)


def require_sure(request: Request, doomed: object, movies: QuerySet[Movie], also: bool = False) -> None:
    """Deleting people's work takes a second word. `also` says that there is some outside the movies."""
    if not read(Sure, request.query_params)["sure"] and (
        also
        or Submission.objects.filter(movie__in=movies).exists()
        or Truth.objects.filter(box__movie__in=movies).exists()
    ):
        raise BadInput(f"“{doomed}” holds work that cannot be brought back. To delete it, add sure=true.")


class Uploads(APIView):
    @extend_schema(request=UploadSerializer, responses={201: UploadSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Announces a video. Send its bytes from `received` on."""
        project = project_for(request.user, slug, Right.MANAGE)
        wanted = Upload(project=project, user_id=request.user.pk, **read(UploadSerializer, request.data))
        return Response(UploadSerializer(uploads.begin(wanted)).data, status=201)


class OneUpload(APIView):
    @extend_schema(responses=UploadSerializer)
    def get(self, request: Request, slug: str, upload_id: UUID) -> Response:
        """How much has arrived."""
        return Response(UploadSerializer(_upload(request, slug, upload_id)).data)

    @extend_schema(
        parameters=[OpenApiParameter("offset", int, description="Where in the file this piece starts.")],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses=UploadSerializer,
    )
    def put(self, request: Request, slug: str, upload_id: UUID) -> Response:
        """Takes a piece of any length as the request's body."""
        upload = _upload(request, slug, upload_id)
        stream: Any = request.stream
        if stream is None:
            raise BadInput("Send the bytes as the request's body, with a Content-Length.")
        offset = read(PieceSerializer, request.query_params)["offset"]
        uploads.receive(upload, offset, int(request.headers["Content-Length"]), stream)
        return Response(UploadSerializer(upload).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, slug: str, upload_id: UUID) -> Response:
        """Gives up, and frees the disk."""
        uploads.discard(_upload(request, slug, upload_id))
        return Response(status=204)


def _upload(request: Request, slug: str, upload_id: UUID) -> Upload:
    project = project_for(request.user, slug, Right.MANAGE)
    return get_object_or_404(project.uploads, pk=upload_id, user=request.user.pk)


def _described(request: Request, project: Project, movies: Sequence[Movie]) -> Any:
    context = {
        "rights": rights_in(request.user, project),
        "names": steering.given_names(movies),
        "shortages": {each.movie.pk: each for each in steering.shortages(project, movies)},
    }
    return MovieSerializer(progress_of(movies), many=True, context=context).data
