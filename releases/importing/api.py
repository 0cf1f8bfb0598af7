from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.serializers import read
from projects.access import Right, project_for
from projects.models import Project
from releases.importing.models import Import
from releases.importing.tasks import confirm_import, discard_import, imports_with_state, start_import

CHOICES = ["proposals", "split", "movie", "replace"]


class NewImportSerializer(serializers.ModelSerializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), allow_empty=False)

    class Meta:
        model = Import
        fields = ["files", *CHOICES]


class ImportSerializer(serializers.ModelSerializer):
    file_names = serializers.ListField(child=serializers.CharField())
    state = serializers.CharField(help_text="previewing, previewed, importing, imported or failed")
    error = serializers.CharField(help_text="Why it failed.")
    report = serializers.DictField(
        allow_null=True, help_text="Counts of what it changes and of what it leaves alone, and notes."
    )

    class Meta:
        model = Import
        fields = ["id", "file_names", *CHOICES, "state", "error", "report", "created"]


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


urlpatterns = [
    path("imports", Imports.as_view()),
    path("imports/<int:import_id>", OneImport.as_view()),
    path("imports/<int:import_id>/confirm", Confirmation.as_view()),
]
