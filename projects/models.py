from datetime import datetime
from functools import cache
from zoneinfo import available_timezones

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from core.colours import label_colour
from db import lookups as lookups

SHORTCUTS = "1234567890qwertyasdfg"
# Starts the slug of a project that holds an import until it is published. No URL or form allows it.
HIDDEN = "~"
# The fields of a project that choose its protocol.
PRESETS = ["preset", "train_preset", "val_preset", "test_preset"]
LONGEST_GUIDE = 50_000


@cache
def time_zones() -> list[str]:
    return sorted({"UTC", *available_timezones()} - {"Factory", "localtime"})


def check_time_zone(name: str) -> None:
    if name not in time_zones():
        raise ValidationError("There is no such time zone. Give one such as Europe/Berlin or UTC.")


class Preset(models.TextChoices):
    STANDARD = "standard", "Standard: three propose, two of three verify"
    LEAN = "lean", "Lean: one proposes, a second checks, a third settles differences"
    SOLO = "solo", "Solo: one person labels, nobody verifies"
    PAPER = "paper", "Paper: three propose and three verify, in random order"


class Role(models.TextChoices):
    ANNOTATOR = "annotator"
    REVIEWER = "reviewer"
    RESEARCHER = "researcher"


class ShownProjects(models.Manager["Project"]):
    def get_queryset(self) -> models.QuerySet["Project"]:
        return super().get_queryset().exclude(slug__startswith=HIDDEN)


class Project(models.Model):
    slug = models.SlugField(unique=True)
    name = models.CharField(max_length=100)
    preset = models.CharField(max_length=10, choices=Preset, default=Preset.STANDARD)
    train_preset = models.CharField("preset for training", max_length=10, choices=Preset, blank=True)
    val_preset = models.CharField("preset for validation", max_length=10, choices=Preset, blank=True)
    test_preset = models.CharField("preset for test", max_length=10, choices=Preset, blank=True)
    interval_ms = models.PositiveIntegerField(
        "keyframe interval (ms)",
        default=1000,
        validators=[MinValueValidator(100), MaxValueValidator(10_000)],
        help_text="Applies to movies added from now on.",
    )
    segment_ms = models.PositiveIntegerField(
        "segment length (ms)",
        default=3000,
        validators=[MinValueValidator(200), MaxValueValidator(30_000)],
        help_text="Applies to movies added from now on.",
    )
    subject = models.CharField(
        "subject class", max_length=50, default="person", help_text="What the proposer looks for."
    )
    whole_scene = models.BooleanField(
        default=False,
        db_default=False,
        editable=False,
        help_text="Labels are for the picture, with no boxes.",
    )
    individuals = models.JSONField(
        null=True, editable=False, help_text="Whom a whole-scene project labels, by name. Empty means one."
    )
    proposer = models.CharField(
        max_length=300,
        blank=True,
        help_text="faster-rcnn, detr, a Hugging Face detector or a checkpoint. Empty lets Tercet choose.",
    )
    proposer_note = models.CharField(max_length=500, blank=True, editable=False)
    linker_weights = models.CharField(max_length=300, blank=True, editable=False)
    action_model = models.CharField(
        max_length=300,
        blank=True,
        editable=False,
        default="",
        db_default="",
        help_text="The weights that suggest labels.",
    )
    assisted = models.BooleanField(
        default=False,
        db_default=False,
        editable=False,
        help_text="In training movies, people are asked only what the assistant chooses.",
    )
    steered = models.BooleanField(
        default=False, db_default=False, editable=False, help_text="Unless it is, no movie is steered."
    )
    rare_first = models.BooleanField(default=False, db_default=False, editable=False)
    gold_share = models.FloatField(
        default=0.05,
        validators=[MinValueValidator(0), MaxValueValidator(1)],
        help_text="The share of tasks that are gold questions, once a reviewer has set some.",
    )
    guide = models.TextField(
        blank=True, default="", db_default="", max_length=LONGEST_GUIDE, help_text="For annotators."
    )
    practice = models.BooleanField(
        default=True, db_default=True, help_text="Newcomers practise first, if there are gold questions."
    )
    pass_mark = models.PositiveSmallIntegerField(
        default=80,
        db_default=80,
        validators=[MaxValueValidator(100)],
        help_text="The percentage of practice questions to get right.",
    )
    time_zone = models.CharField(
        max_length=50,
        default="UTC",
        db_default="UTC",
        validators=[check_time_zone],
        help_text="Where the days and months of people's hours begin.",
    )
    created = models.DateTimeField(auto_now_add=True)

    objects = ShownProjects()
    with_hidden = models.Manager["Project"]()

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.name

    def preset_for(self, split: str) -> str:
        overrides = {"train": self.train_preset, "val": self.val_preset, "test": self.test_preset}
        return overrides.get(split) or self.preset

    @property
    def protocol(self) -> str:
        """The presets in force, in words."""
        splits: dict[str, list[str]] = {}
        for split, title in (("train", "training"), ("val", "validation"), ("test", "test")):
            splits.setdefault(self.preset_for(split), []).append(title)
        if len(splits) == 1:
            return str(Preset(self.preset_for("train")).label)
        return ", ".join(f"{preset.title()} for {' and '.join(titles)}" for preset, titles in splits.items())

    def has_split_presets(self) -> bool:
        return any((self.train_preset, self.val_preset, self.test_preset))


class Membership(models.Model):
    """Admins are Django's superusers, and need no membership."""

    class Practice(models.TextChoices):
        """Empty until one of these is known."""

        PASSED = "passed"
        WAIVED = "waived", "Let through"
        WORKING = "working", "Was already working"
        DUE = "due", "Asked to practise"

    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)
    name = models.CharField(max_length=100, default="", db_default="", help_text="As on their invitation.")
    practice = models.CharField(max_length=10, choices=Practice, default="", db_default="")

    class Meta:
        verbose_name = "member"
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"


class Invitation(models.Model):
    """A one-time link. With no project, it makes an admin."""

    token_hash = models.CharField(max_length=64, unique=True)
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True)
    role = models.CharField(max_length=10, choices=Role, blank=True)
    name = models.CharField(
        max_length=100, blank=True, default="", db_default="", help_text="Whom it is for."
    )
    expires = models.DateTimeField()

    def __str__(self) -> str:
        place = f"{self.role} in {self.project}" if self.project else "admin"
        return f"{self.name}, {place}" if self.name else place


class ApiToken(models.Model):
    token_hash = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    expires = models.DateTimeField()

    class Meta:
        verbose_name = "API token"

    def __str__(self) -> str:
        return self.name


class SentForm(models.Model):
    """How a form was answered, so that a repeat of it gets the same answer."""

    key = models.CharField(max_length=64, unique=True)
    location = models.TextField()
    said = models.TextField(blank=True)
    new_session = models.CharField(max_length=40, blank=True)
    sent = models.DateTimeField(default=timezone.now, db_index=True)


class AuditEntry(models.Model):
    """Names users and things as text, so that it outlasts them."""

    class Through(models.TextChoices):
        PAGE = "page"
        ADMIN = "admin"
        API = "api", "API"
        SHELL = "shell"

    when = models.DateTimeField(default=timezone.now)
    who = models.CharField(max_length=150)
    through = models.CharField("source", max_length=10, choices=Through)
    address = models.CharField(max_length=255, help_text="The client's, or for the shell the machine's name.")
    action = models.CharField(max_length=200)
    project = models.CharField(max_length=200, blank=True)
    details = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name = "audit entry"
        verbose_name_plural = "audit entries"

    def __str__(self) -> str:
        return f"{self.who}: {self.action}"


class LabelGroup(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="groups")
    name = models.CharField(max_length=100)
    required = models.BooleanField(default=False, help_text="Everyone must have a label from this group.")
    limit = models.PositiveSmallIntegerField(
        default=3, validators=[MinValueValidator(1)], help_text="The most labels from it for one person."
    )

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_group_per_name")]

    def __str__(self) -> str:
        return self.name


class Label(models.Model):
    """Answers name a label by its number, so a label is retired and never deleted or renumbered."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="labels")
    group = models.ForeignKey(LabelGroup, models.RESTRICT, related_name="labels")
    number = models.PositiveIntegerField(help_text="Its action id in exports.")
    name = models.CharField(max_length=200)
    definition = models.TextField(blank=True, max_length=2000)
    shortcut = models.CharField(max_length=1, blank=True, choices=[(key, key) for key in SHORTCUTS])
    added = models.DateTimeField(default=timezone.now, editable=False)
    added_after_box = models.BigIntegerField(
        default=0, db_default=0, editable=False, help_text="Imported boxes up to this id came before it."
    )
    retired = models.DateTimeField(null=True, blank=True)
    rejoined = models.DateTimeField(
        null=True, editable=False, help_text="When it last came out of retirement, or changed its group."
    )
    past_retirements = models.JSONField(
        null=True, editable=False, help_text="When each began and ended, in seconds since 1970."
    )

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_label_per_number"),
            models.UniqueConstraint(
                fields=["project", "name"],
                name="one_label_per_name",
                violation_error_message="The project already has a label with this name.",
            ),
            models.UniqueConstraint(
                fields=["project", "shortcut"],
                condition=~models.Q(shortcut=""),
                name="one_label_per_shortcut",
                violation_error_message="Another label has this shortcut.",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def clean(self) -> None:
        if self.group_id and self.project_id and self.group.project_id != self.project_id:
            raise ValidationError("The group belongs to another project.")

    @property
    def colour(self) -> str:
        return label_colour(self.number)

    def was_offered(self, time: datetime) -> bool:
        if time < self.added or (self.retired and self.retired <= time):
            return False
        return not any(start <= time.timestamp() < end for start, end in self.past_retirements or ())


def lock_project(project_id: int) -> bool:
    """Taken before several of its movies are locked, to rule out deadlock. False if it is gone."""
    return Project.objects.select_for_update(no_key=True).filter(pk=project_id).exists()
