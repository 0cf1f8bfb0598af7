from collections import Counter
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from core.errors import BadInput
from frontend.admin.base import is_confirmed, reply_to_question
from frontend.admin.deletion import FootageAdmin
from frontend.forms.concurrent_edits import MergingForm
from frontend.templatetags.project import running_time
from frontend.views.splits import SeedForm, say_moved
from movies.models import Movie, Split
from movies.splits import seeded_splits, with_their_groups
from pipeline.movie_changes import checked_name, save_movie
from pipeline.recount import ask_again, assign_splits
from projects.models import Project


class MovieForm(MergingForm):
    linked = ["split", "group"]

    class Meta:
        help_texts = {
            "split": "The rest of its group moves with it.",
            "group": "Movies of one group (a subject, a site) share a split. Joining a group moves it there.",
        }

    def clean_name(self) -> str:
        name = self.cleaned_data["name"]
        if "name" not in self.changed_data:
            return name
        try:
            return checked_name(self.instance, name)
        except BadInput as error:
            raise forms.ValidationError(str(error)) from error


def _move_to(split: Split) -> Any:
    @admin.action(description=f"Move to the {split.label} split")
    def move(model_admin: "MovieAdmin", request: HttpRequest, movies: QuerySet[Movie]) -> None:
        model_admin.assign(request, _project_of(movies), {movie.pk: split for movie in movies})

    move.__name__ = f"move_to_{split}"
    return move


class MovieAdmin(FootageAdmin):
    form = MovieForm
    fields = ["project", "name", "split", "group", "file_name", "length"]
    readonly_fields = ["project", "file_name", "length"]
    list_display = ["name", "project", "split", "group", "length"]
    list_filter = ["project", "split"]
    search_fields = ["name", "group"]
    ordering = ["project", "name"]
    watched = ["name", "split", "group"]
    actions = [*map(_move_to, Split), "split_by_seed", "send_round_again", "delete_selected"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def view_on_site(self, movie: Movie) -> str:
        return reverse("movie", args=[movie.project.slug, movie.pk])

    @admin.display(ordering="duration_ms")
    def length(self, movie: Movie) -> str | None:
        return running_time(movie.duration_ms) if movie.duration_ms else None

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        moved = save_movie(obj, form.changed_data)
        if {"group", "split"} & set(form.changed_data):
            say_moved(request, moved, {obj.pk})

    def assign(self, request: HttpRequest, project: Project, splits: dict[int, Split]) -> None:
        say_moved(request, assign_splits(project, splits), set(splits))

    @admin.action(description="Split 55:15:30 by a seed…")
    def split_by_seed(self, request: HttpRequest, movies: QuerySet[Movie]) -> HttpResponse | None:
        project = _project_of(movies)
        whole = with_their_groups(project, movies).order_by("group", "name")
        form = SeedForm(reply_to_question(request) or {"seed": 0})
        context: dict[str, Any] = {}
        shown = list(whole.values_list("pk", "has_suggestions", *self.watched))
        if form.is_valid():
            seed = form.cleaned_data["seed"]
            splits = seeded_splits(whole, seed)
            if request.POST.get("apply") == str(seed) and is_confirmed(request, form, shown):  # as previewed
                self.assign(request, project, splits)
                return None
            sizes = Counter(splits.values())
            context = {
                "seed": seed,
                "sizes": [(split, sizes[split]) for split in Split],
                "moves": [(movie, splits[movie.pk]) for movie in whole],
            }
        return self.ask(request, "admin/ask/seed.html", shown, title="Split 55:15:30", form=form, **context)

    @admin.action(description="Send round again for a label…")
    def send_round_again(self, request: HttpRequest, movies: QuerySet[Movie]) -> HttpResponse | None:
        labels = _project_of(movies).labels.filter(retired=None).order_by("-added", "name")
        form = forms.Form(reply_to_question(request))
        form.fields["label"] = forms.ModelChoiceField(labels, empty_label=None)
        shown = sorted(movies.values_list("pk", flat=True))
        if not is_confirmed(request, form, shown):
            title = "Send round again for a label"
            return self.ask(
                request, "admin/ask/again.html", shown, title=title, form=form, count=movies.count()
            )
        ask_again(form.cleaned_data["label"], movies)
        self.message_user(request, f"Annotators will be asked about “{form.cleaned_data['label']}”.")
        return None

    @admin.action(description="Delete…")
    def delete_selected(self, request: HttpRequest, movies: QuerySet[Movie]) -> HttpResponse:
        return self.delete_chosen(request, movies)

    def movies_in(self, chosen: QuerySet[Movie]) -> QuerySet[Movie]:
        return chosen

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Movie]) -> None:
        """Each has gone already, with its footage."""


def _project_of(movies: QuerySet[Movie]) -> Project:
    projects = Project.objects.filter(pk__in=movies.values("project"))
    if not projects:
        raise BadInput("The movies that you chose have been deleted, or have left this list.")
    if len(projects) != 1:
        raise BadInput("Select movies of one project.")
    return projects[0]
