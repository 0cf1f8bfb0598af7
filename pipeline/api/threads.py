"""Questions about a moment, and their replies."""

from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation import threads
from annotation.models import Thread
from annotation.queue.tickets import read_ticket
from pipeline.api.changes import Strict
from pipeline.api.requests import Ticketed, ids, read
from projects.access import Right, project_for, rights_in


class Words(Strict):
    text = serializers.CharField(max_length=threads.LONGEST_MESSAGE)


class NewMessage(Words):
    key = serializers.UUIDField(help_text="Your own, so that sending it again stores nothing.")


class NewThread(NewMessage, Ticketed):
    round = ids(help_text="One of the task's.")


class ThreadChanges(Strict):
    open = serializers.BooleanField()


class ThreadFilter(serializers.Serializer):
    open = serializers.BooleanField(required=False, help_text="It waits for a reviewer.")
    unread = serializers.BooleanField(required=False, help_text="Your own, with a reply that is new to you.")


class MessageSerializer(serializers.Serializer):
    author = serializers.CharField()
    text = serializers.CharField()
    written = serializers.DateTimeField()


class ThreadSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    movie = serializers.IntegerField(source="movie_id")
    time = serializers.IntegerField(source="time_ms", help_text="In milliseconds.")
    stage = serializers.CharField()
    asker = serializers.CharField()
    open = serializers.BooleanField()
    unread = serializers.BooleanField(help_text="The asker has yet to read a reply.")
    in_guide = serializers.BooleanField()
    messages = serializers.SerializerMethodField()
    hidden = serializers.SerializerMethodField(help_text="How many more messages `read` would show you.")

    @extend_schema_field(MessageSerializer(many=True))
    def get_messages(self, thread: Thread) -> Any:
        return MessageSerializer(threads.shown_messages(thread, self.context["user"])[0], many=True).data

    def get_hidden(self, thread: Thread) -> int:
        return threads.shown_messages(thread, self.context["user"])[1]


class Threads(generics.GenericAPIView):
    serializer_class = ThreadSerializer

    @extend_schema(
        operation_id="projects_threads_list", parameters=[ThreadFilter], responses=ThreadSerializer(many=True)
    )
    def get(self, request: Request, slug: str) -> Response:
        """Questions, oldest first: all of them for a reviewer, and their own for an annotator."""
        visible, wanted = _visible(request, slug), read(ThreadFilter, request.query_params.dict())
        if "unread" in wanted:
            wanted["asker"] = request.user.pk
        found = visible.filter(**wanted).select_related("asker").prefetch_related("messages__author")
        page = self.paginate_queryset(found.order_by("pk"))
        return self.get_paginated_response(_described(request, page, many=True))

    @extend_schema(request=NewThread, responses={201: ThreadSerializer})
    def post(self, request: Request, slug: str) -> Response:
        """Asks about one keyframe of a task that the caller was given."""
        project, sent = project_for(request.user, slug, Right.LABEL), read(NewThread, request.data)
        ticket = read_ticket(sent["ticket"], _user(request), project.pk)
        thread = threads.ask(ticket, sent["round"], sent["key"], sent["text"])
        return Response(_described(request, thread), status=201)


class OneThread(APIView):
    @extend_schema(responses=ThreadSerializer)
    def get(self, request: Request, slug: str, thread_id: int) -> Response:
        """One question, with the messages that the caller may see."""
        return Response(_described(request, _one(request, slug, thread_id)))

    @extend_schema(request=ThreadChanges, responses=ThreadSerializer)
    def patch(self, request: Request, slug: str, thread_id: int) -> Response:
        """Closes it without a reply, or opens it again."""
        thread = _one(request, slug, thread_id)
        threads.set_open(thread, read(ThreadChanges, request.data)["open"])
        return Response(_described(request, thread))


@extend_schema(request=None, responses=ThreadSerializer)
@api_view(["POST"])
def read_thread(request: Request, slug: str, thread_id: int) -> Response:
    """Shows others' messages. From then on the caller neither proposes nor verifies in that task."""
    thread = _one(request, slug, thread_id)
    threads.read(thread, _user(request))
    return Response(_described(request, thread))


@extend_schema(request=NewMessage, responses=ThreadSerializer)
@api_view(["POST"])
def write(request: Request, slug: str, thread_id: int) -> Response:
    """A reviewer's reply, which closes the question, or the asker's follow-up, which opens it."""
    thread = _one(request, slug, thread_id)
    threads.write(thread, _user(request), **read(NewMessage, request.data))
    return Response(_described(request, thread))


@extend_schema(request=Words, responses=ThreadSerializer)
@api_view(["POST"])
def add_to_guide(request: Request, slug: str, thread_id: int) -> Response:
    """Adds these words to the end of the project's guide."""
    thread = get_object_or_404(project_for(request.user, slug, Right.REVIEW).threads, pk=thread_id)
    threads.add_to_guide(thread, read(Words, request.data)["text"])
    return Response(_described(request, thread))


def _user(request: Request) -> Any:
    return request.user.pk


def _visible(request: Request, slug: str) -> QuerySet[Thread]:
    project = project_for(request.user, slug, Right.LABEL)
    return threads.threads_for(project, _user(request), Right.REVIEW in rights_in(request.user, project))


def _one(request: Request, slug: str, thread_id: int) -> Thread:
    project = project_for(request.user, slug, Right.LABEL)
    reviews = Right.REVIEW in rights_in(request.user, project)
    return threads.thread_for(project, thread_id, _user(request), reviews)


def _described(request: Request, found: Any, many: bool = False) -> Any:
    return ThreadSerializer(found, many=many, context={"user": _user(request)}).data
