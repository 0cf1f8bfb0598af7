"""Projects, their movies, and the uploads that become movies."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from core.errors import BadInput
from movies.models import Movie
from movies.new_movie import AlreadyAdded
from pipeline.api.requests import read
from pipeline.ingest import uploads
from pipeline.ingest.progress import Progress, progress_of
from pipeline.models import Upload
from pipeline.movie_columns import set_columns
from projects.access import Right, project_for, rights_in, visible_projects
from projects.models import Project


class ProjectSerializer(serializers.ModelSerializer):
    class Meta:
        model = Project
        fields = [
            "slug",
            "name",
            "preset",
            "interval_ms",
            "segment_ms",
            "subject",
            "whole_scene",
            "individuals",
        ]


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
    duration_ms = serializers.IntegerField(source="movie.duration_ms", allow_null=True)
    state = serializers.CharField(
        help_text="preparing, recounting, labelling, done, failed, cancelled or no video"
    )
    keyframes = serializers.IntegerField(help_text="An estimate until the movie is fully cut.")
    done = serializers.DictField(child=serializers.IntegerField(), help_text="Keyframes past each stage.")

    def get_columns(self, progress: Progress) -> dict[str, str] | None:
        return progress.movie.columns or {} if Right.RESEARCH in self.context["rights"] else None


class ColumnsSerializer(serializers.Serializer):
    columns = serializers.DictField(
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


class Projects(generics.ListAPIView):
    """The projects that the caller may see."""

    serializer_class = ProjectSerializer

    def get_queryset(self) -> QuerySet[Project]:
        return visible_projects(self.request.user)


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

    @extend_schema(request=ColumnsSerializer, responses=MovieSerializer)
    def patch(self, request: Request, slug: str, movie_id: int) -> Response:
        """Changes the movie's own columns. Those that are not named stay as they are."""
        project = project_for(request.user, slug, Right.MANAGE)
        movie = get_object_or_404(project.movies, pk=movie_id)
        cells = read(ColumnsSerializer, request.data)["columns"]
        set_columns(project, {movie.pk: {name: value or "" for name, value in cells.items()}})
        return self.get(request, slug, movie_id)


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
    context = {"rights": rights_in(request.user, project)}
    return MovieSerializer(progress_of(movies), many=True, context=context).data
