"""Deleting movies or a project, after saying what goes with them."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotation.models import Answer
from consensus.models import Truth
from detection.models import Box
from frontend.admin.base import CarefulAdmin, is_confirmed, reply_to_question
from movies.models import Movie
from pipeline.ingest.intake import delete_movie
from training.models import Prediction

MOST_NAMED = 20


class SureForm(forms.Form):
    sure = forms.BooleanField(label="I understand that this work cannot be brought back")


class FootageAdmin(CarefulAdmin):
    """Django's own pages would list every box and answer, and delete them in one long transaction."""

    def movies_in(self, chosen: QuerySet[Any]) -> QuerySet[Movie]:
        raise NotImplementedError

    def other_losses(self, chosen: QuerySet[Any]) -> dict[str, int]:
        return {}

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        row: Model = get_object_or_404(self.model, pk=object_id if object_id.isdecimal() else None)
        return self.delete_chosen(request, self.model.objects.filter(pk=row.pk))

    def delete_chosen(self, request: HttpRequest, chosen: QuerySet[Any]) -> HttpResponse:
        if not chosen:
            self.message_user(request, "That has been deleted already.", messages.WARNING)
            return self._to_list()
        movies = self.movies_in(chosen)
        answers = Answer.objects.filter(round__movie__in=movies).count()
        form = (SureForm if answers else forms.Form)(reply_to_question(request))
        what = f"“{chosen[0]}”" if len(chosen) == 1 else f"{len(chosen)} {self.opts.verbose_name_plural}"
        # Not the answers, which keep coming while a team works.
        shown = list(movies.order_by("pk").values_list("pk", "name")), self.other_losses(chosen)
        if not is_confirmed(request, form, shown):
            losses = {
                "Movies, with their video, stills, clips and cached features": movies.count(),
                "Boxes": Box.objects.present().filter(movie__in=movies).count(),
                "Annotators' answers": answers,
                "Ground-truth labels": Truth.objects.filter(box__movie__in=movies).count(),
                "Predictions, with their drawn videos": Prediction.objects.filter(movie__in=movies).count(),
                **self.other_losses(chosen),
            }
            context = {"form": form, "losses": losses, "names": chosen[:MOST_NAMED], "count": len(chosen)}
            return self.ask(request, "admin/ask/delete.html", shown, title=f"Delete {what}?", **context)
        self.log_deletions(request, chosen)
        for movie_id in list(movies.values_list("pk", flat=True)):
            delete_movie(movie_id, project_goes=self.model is not Movie)
        self.delete_queryset(request, chosen)
        self.message_user(request, f"Deleted {what}.")
        return self._to_list()

    def _to_list(self) -> HttpResponse:
        return redirect(f"admin:{self.opts.app_label}_{self.opts.model_name}_changelist")
