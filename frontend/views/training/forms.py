from collections import Counter
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from frontend.templatetags.tabs import works_alone
from movies.models import Keyframe, Movie, Split
from projects.fingerprints import fingerprint
from projects.models import Project
from training.actions.checks import Findings
from training.actions.recipe import Recipe
from training.actions.recipes import DEFAULT_RECIPE, RECIPES
from training.models import Run
from training.prediction.names import THRESHOLD
from training.runs.settings import LONGEST_TEXT, Setting
from training.serializers import MOST_SEED

ACRONYMS = {"rgb": "RGB", "ms": "(ms)"}
# A request reads all of a project that is trained on as it stands. A worker must freeze a larger one.
MOST_UNFROZEN_KEYFRAMES = 50_000


def title_of(setting_name: str) -> str:
    words = " ".join(ACRONYMS.get(word, word) for word in setting_name.split("_"))
    return words[0].upper() + words[1:]


def _field(name: str, setting: Setting) -> forms.Field:
    shared: dict[str, Any] = {"label": title_of(name), "initial": setting.default, "help_text": setting.help}
    if isinstance(setting.default, bool):
        return forms.BooleanField(required=False, **shared)
    if setting.choices:
        return forms.ChoiceField(choices=[(one, one) for one in setting.choices], required=False, **shared)
    if isinstance(setting.default, str):
        return forms.CharField(max_length=LONGEST_TEXT, required=False, **shared)
    least, greatest = setting.bounds
    if isinstance(setting.default, int):
        return forms.IntegerField(min_value=int(least), max_value=int(greatest), required=False, **shared)
    return forms.FloatField(min_value=least, max_value=greatest, required=False, **shared)


class SettingsForm(forms.Form):
    def __init__(self, recipe: Recipe, data: QueryDict | None, initial: dict[str, Any]) -> None:
        super().__init__(data, prefix=recipe.name, initial=initial)
        self.recipe = recipe
        self.fields.update({name: _field(name, setting) for name, setting in recipe.settings.items()})

    def given(self) -> dict[str, Any]:
        """A field left empty takes its default."""
        return {name: value for name, value in self.cleaned_data.items() if value not in (None, "")}


class TrainForm(forms.Form):
    """Holds a form for each recipe's settings, of which only the chosen one counts."""

    release: forms.Field = forms.ModelChoiceField(
        None, label="Version", required=False, empty_label="The project as it stands", to_field_name="name"
    )
    recipe = forms.ChoiceField(choices=lambda: [(name, name) for name in RECIPES])
    seed = forms.IntegerField(min_value=0, max_value=MOST_SEED, required=False)

    def __init__(self, project: Project, data: QueryDict | None, like: Run | None = None) -> None:
        initial = {"release": like.release, "recipe": like.recipe, "seed": like.seed} if like else {}
        releases = project.releases.frozen().defer("summary")
        self.project, self.latest = project, releases.first()
        self.is_small = not Keyframe.objects.filter(movie__project=project)[MOST_UNFROZEN_KEYFRAMES:].exists()
        # Someone alone trains again in order to use what they have labelled since.
        usual = None if self.is_small and works_alone(project) else self.latest
        super().__init__(data, initial={"release": usual, "recipe": DEFAULT_RECIPE, "seed": 0} | initial)
        release: Any = self.fields["release"]
        release.queryset = releases
        if not self.is_small:
            release.required, release.empty_label = True, None
        self.chosen = self["recipe"].value()
        self.settings = {
            name: SettingsForm(recipe, data, like.settings if like else {})
            if name == self.chosen
            else SettingsForm(recipe, None, {})
            for name, recipe in RECIPES.items()
        }

    def planned(self) -> Run | None:
        """Unsaved, and with no release for the project as it stands. None if a field is wrong."""
        if not (self.is_valid() and self.settings[self.chosen].is_valid()):
            return None
        return Run(
            project=self.project,
            kind=Run.Kind.ACTIONS,
            release=self.cleaned_data["release"],
            recipe=self.chosen,
            settings=self.settings[self.chosen].given(),
            seed=self.cleaned_data["seed"] or 0,
        )

    def complaints(self) -> list[str]:
        parts = [self, *filter(None, [self.settings.get(self.chosen)])]
        return [f"{field.label}: {error}" for part in parts for field in part for error in field.errors]


def receipt_for(findings: Findings) -> str:
    """The form sends this back, as proof that these very warnings were on screen. Empty if there are none."""
    grave = [*findings.warnings, *[findings.estimate] * findings.too_long]
    return fingerprint(grave) if grave else ""


class PredictionForm(forms.Form):
    """`movie` is one movie's id, a split, or ALL."""

    ALL = "all"

    movie = forms.ChoiceField(label="Movies")
    threshold = forms.FloatField(min_value=0.01, max_value=1, initial=THRESHOLD, required=False)

    def __init__(self, project: Project, **options: Any) -> None:
        super().__init__(**options)
        self._movies = project.movies.all()
        ready = list(self._movies.filter(fully_cut=True).order_by("name").values_list("pk", "name", "split"))
        counts = Counter(split for _, _, split in ready)
        many = [
            (split.value, f"All {split.label} movies ({counts[split]})") for split in Split if counts[split]
        ]
        field: Any = self.fields["movie"]
        field.initial = ready[0][0] if ready else self.ALL  # a stray click must not queue days of work
        field.choices = [
            ("Many", [(self.ALL, f"All movies ({len(ready)})"), *many]),
            ("One", [(pk, f"{name} ({Split(split).label})") for pk, name, split in ready]),
        ]

    def one_movie(self) -> Movie | None:
        choice = self.cleaned_data["movie"]
        return self._movies.filter(pk=choice).first() if choice.isdigit() else None

    def movies(self) -> QuerySet[Movie]:
        choice = self.cleaned_data["movie"]
        return self._movies if choice == self.ALL else self._movies.filter(split=choice)
