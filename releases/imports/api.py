from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from formats.meanings import Kind
from pipeline.api.requests import read
from projects.access import Right, project_for
from projects.models import Project
from releases.imports.tasks import (
    confirm_import,
    correct_import,
    discard_import,
    imports_with_state,
    start_import,
)
from releases.models import Import

CHOICES = ["proposals", "split", "movie", "replace", "corrections"]


class ChoicesSerializer(serializers.ModelSerializer):
    corrections = serializers.JSONField(
        required=False,
        help_text='What to take parts of the files for, by kind and name: {"column": {"8": "score"}}. '
        "An empty text leaves the part out.",
    )

    class Meta:
        model = Import
        fields = CHOICES

    def validate_corrections(self, corrections: Any) -> Any:
        texts = serializers.DictField(child=serializers.CharField(allow_blank=True, max_length=255))
        by_kind = serializers.DictField(child=texts).run_validation(corrections)
        if not by_kind.keys() <= set(Kind):
            raise serializers.ValidationError(f"The kinds are {', '.join(Kind)}.")
        names = serializers.ListField(child=serializers.CharField(allow_blank=True))
        names.run_validation([name for parts in by_kind.values() for name in parts])
        return by_kind


class NewImportSerializer(ChoicesSerializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), allow_empty=False)

    class Meta:
        model = Import
        fields = ["files", *CHOICES]


class ImportSerializer(serializers.ModelSerializer):
    file_names = serializers.ListField(child=serializers.CharField())
    state = serializers.CharField(help_text="previewing, previewed, importing, imported or failed")
    error = serializers.CharField(help_text="Why it failed.")
    understood = serializers.ListField(
        child=serializers.DictField(), help_text="What each part of the files was taken for."
    )
    report = serializers.DictField(
        allow_null=True, help_text="Counts of what it changes and of what it leaves alone, and notes."
    )

    class Meta:
        model = Import
        fields = ["id", "file_names", *CHOICES, "state", "error", "understood", "report", "created"]


class ImportView(generics.GenericAPIView):
    serializer_class = ImportSerializer
    queryset = Import.objects.none()  # tells the schema the model

    def project(self) -> Project:
        return project_for(self.request.user, self.kwargs["slug"], Right.MANAGE)

    def get_queryset(self) -> QuerySet:
        return imports_with_state(self.project())

    def found(self, import_id: int) -> Import:
        return get_object_or_404(self.get_queryset(), pk=import_id)

    def described(self, import_id: int, status: int = 200) -> Response:
        return Response(ImportSerializer(self.found(import_id)).data, status=status)


class Imports(ImportView, generics.ListAPIView):
    """The project's uploaded imports, newest first."""

    parser_classes: Any = [MultiPartParser]

    @extend_schema(request=NewImportSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Uploads files for a worker to preview. Nothing changes until the import is confirmed."""
        return self.described(start_import(self.project(), **read(NewImportSerializer, request.data)).pk, 202)


class OneImport(ImportView):
    def get(self, request: Request, slug: str, import_id: int) -> Response:
        """One import, with its preview or its result."""
        return self.described(import_id)

    @extend_schema(request=ChoicesSerializer, responses={202: ImportSerializer})
    def patch(self, request: Request, slug: str, import_id: int) -> Response:
        """Corrects an import that is previewed or has failed, and has a worker preview it again."""
        correct_import(self.found(import_id), **read(ChoicesSerializer, request.data))
        return self.described(import_id, 202)

    def delete(self, request: Request, slug: str, import_id: int) -> Response:
        """Discards the upload, and stops it if it is under way. One that has finished is refused."""
        discard_import(self.found(import_id))
        return Response(status=204)


class Confirmation(ImportView):
    @extend_schema(request=None, responses={202: ImportSerializer})
    def post(self, request: Request, slug: str, import_id: int) -> Response:
        """Has a worker import what was previewed. Ask for it until its state is imported."""
        confirm_import(self.found(import_id))
        return self.described(import_id, 202)
