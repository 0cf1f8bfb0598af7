from django.conf import settings
from django.db import models
from django.utils import timezone

from detection.models import Box
from movies.models import Keyframe, Movie
from projects.models import Label, Project

LONGEST_REASON = 200


class Rank(models.IntegerChoices):
    """The order of the queue: later stages come first, so that started keyframes are finished."""

    REOPENED = -1
    VERIFY = 0
    PROPOSE_STARTED = 1
    PROPOSE = 2
    LINKS = 3
    BOXES = 4
    GOLD = 8
    REVIEW = 9


class Round(models.Model):
    """One question for annotators: a keyframe's boxes, its links, or what one person on it is doing."""

    class Kind(models.TextChoices):
        BOXES = "boxes"
        LINKS = "links"
        ACTIONS = "actions"
        GOLD = "gold"

    project = models.ForeignKey(Project, models.CASCADE, related_name="rounds", db_index=False)
    movie = models.ForeignKey(Movie, models.CASCADE, related_name="rounds", db_index=False)
    keyframe = models.ForeignKey(Keyframe, models.CASCADE, related_name="rounds")
    box = models.ForeignKey(Box, models.CASCADE, related_name="rounds", null=True, db_index=False)
    time_ms = models.PositiveIntegerField()
    kind = models.CharField(max_length=8, choices=Kind)

    given = models.JSONField(null=True, help_text="Imported ground truth, or a gold question's answer.")
    extra_candidates = models.JSONField(default=list, help_text="Candidates that no annotator proposed.")
    suggestions = models.JSONField(null=True, help_text="A model's candidates. Empty until it has looked.")
    rare = models.BooleanField(default=False, db_default=False, help_text="A model expects a rare class.")
    needs_proposals = models.BooleanField(default=True)
    doubt = models.CharField(max_length=LONGEST_REASON, default="", help_text="Why it was sent back.")
    doubted_after = models.BigIntegerField(default=0, help_text="Only an answer with a higher id ends it.")
    flags_dismissed = models.BigIntegerField(
        default=0, db_default=0, help_text="An admin has overruled content flags up to this answer id."
    )
    asked_again = models.JSONField(null=True, help_text="Extra candidates added once it had settled.")
    asked_again_after = models.BigIntegerField(default=0, db_default=0, help_text="Its last answer by then.")
    shown_to = models.JSONField(null=True, help_text="Ids of the users who saw its answer in practice.")

    # The rest is the voting rule's outcome, kept here for the queue.
    stage = models.CharField(max_length=10)
    since = models.DateTimeField(default=timezone.now, help_text="When it reached this stage.")
    wanted = models.PositiveSmallIntegerField(default=0)
    questions = models.JSONField(default=dict)
    finished = models.JSONField(default=list, help_text="Ids of the users who have no more to give here.")
    proposers = models.JSONField(default=list, help_text="Ids of the users who have proposed.")
    reason = models.CharField(max_length=LONGEST_REASON, default="")
    stands = models.BooleanField(default=False, db_default=False, help_text="Only `asked_again` is open.")
    rank = models.SmallIntegerField(choices=Rank, null=True, help_text="Empty while out of the queue.")
    position = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["box", "kind"], name="one_round_per_box"),
            models.UniqueConstraint(
                fields=["keyframe", "kind"], condition=models.Q(box=None), name="one_round_per_keyframe"
            ),
        ]
        indexes = [
            models.Index(fields=["project", "rank", "position"], name="round_queue"),
            models.Index(fields=["movie", "time_ms"], name="round_time"),
            models.Index(fields=["project"], condition=models.Q(kind="gold"), name="round_gold"),
        ]


class Lease(models.Model):
    round = models.ForeignKey(Round, models.CASCADE, related_name="leases")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    task = models.UUIDField()
    stage = models.CharField(max_length=10)
    ends = models.DateTimeField()
    skipped = models.BooleanField(default=False, help_text="It holds no slot, and only keeps the user away.")


class Submission(models.Model):
    """One request's worth of answers."""

    key = models.UUIDField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+", db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="submissions")
    movie = models.ForeignKey(Movie, models.CASCADE, related_name="submissions", db_index=False)
    task = models.UUIDField()
    stage = models.CharField(max_length=10)
    preset = models.CharField(max_length=10)
    size = models.PositiveSmallIntegerField(help_text="How many answers it holds.")
    seconds = models.FloatField(help_text="The time spent, as the page measured it.")
    digest = models.CharField(max_length=64)
    receipt = models.JSONField()
    issued = models.DateTimeField(default=timezone.now, help_text="When its task was given out.")
    received = models.DateTimeField(default=timezone.now)
    left = models.JSONField(null=True, help_text="The state in which it left each round; see states.py.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "key"], name="one_submission_per_key")]
        indexes = [models.Index(fields=["movie", "id"], name="submission_order")]


class Answer(models.Model):
    """Append-only: a correction is a new row that supersedes this one."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="answers")
    round = models.ForeignKey(Round, models.CASCADE, related_name="answers")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    stage = models.CharField(max_length=10)
    body = models.JSONField(help_text="As in the API: yes, no, flag, other, note, boxes or links.")
    revision = models.PositiveIntegerField(help_text="Of the box or keyframe that it judged.")
    counted = models.BooleanField()
    supersedes = models.OneToOneField("self", models.CASCADE, null=True, related_name="correction")


class SetAside(models.Model):
    """This annotator's answers in the project do not count. Deleting the row restores them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="set_aside")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="set_aside_once")]


class PracticeQuestion(models.Model):
    """A gold question put to a newcomer. It outlasts its movie, so that their marks and hours do."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="practice_questions")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    task = models.UUIDField(unique=True)
    round_id = models.BigIntegerField()
    attempt = models.PositiveIntegerField()
    length = models.PositiveSmallIntegerField(help_text="How many questions that attempt has.")
    seen_before = models.BooleanField(help_text="An earlier attempt showed them its answer.")
    right = models.BooleanField(null=True, help_text="Empty until it is answered.")
    key = models.UUIDField(null=True)
    receipt = models.JSONField(null=True)


class TimeSpent(models.Model):
    """Work that no submission records: practice, the timeline, and tasks in a movie that has been deleted."""

    class Kind(models.TextChoices):
        TASKS = "tasks"
        PRACTICE = "practice"
        TIMELINE = "timeline"

    project = models.ForeignKey(Project, models.CASCADE, related_name="time_spent")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    seconds = models.FloatField()
    received = models.DateTimeField(default=timezone.now)


class Thread(models.Model):
    """What someone asked about a moment in a task, and the replies. It is no answer, and counts nowhere."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="threads")
    movie = models.ForeignKey(Movie, models.CASCADE, related_name="threads")
    asker = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    time_ms = models.PositiveIntegerField()
    task = models.UUIDField()
    stage = models.CharField(max_length=10)
    round_id = models.BigIntegerField()
    task_rounds = models.JSONField(help_text="Ids. What is said of one keyframe bears on its whole run.")
    readers = models.JSONField(default=list, help_text="Ids of the users who are shown others' words.")
    open = models.BooleanField(default=True, help_text="It waits for a reviewer.")
    unread = models.BooleanField(default=False, help_text="It has a reply that the asker has not read.")
    in_guide = models.BooleanField(default=False)
    changed = models.DateTimeField(default=timezone.now)


class Message(models.Model):
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="messages")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", db_index=False)
    key = models.UUIDField()
    text = models.TextField()
    written = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["author", "key"], name="one_message_per_key")]


class Example(models.Model):
    """A clip that shows annotators what a label means."""

    label = models.ForeignKey(Label, models.CASCADE, related_name="examples")
    box = models.ForeignKey(Box, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["label", "box"], name="one_example_per_box")]


class Summary(models.Model):
    """A movie's counts for the quality pages. See quality/movie_counts.py for its tables."""

    movie = models.OneToOneField(Movie, models.CASCADE, related_name="summary")
    changes = models.PositiveBigIntegerField(default=0, help_text="Counts changes to the movie.")
    stamp = models.CharField(max_length=80, default="", help_text="The state of the movie that was counted.")
    counted = models.DateTimeField(null=True)
    progress = models.JSONField(default=dict)
    waiting = models.JSONField(default=dict)
    work = models.JSONField(default=dict)
    time = models.JSONField(default=dict)
    annotators = models.JSONField(default=dict)
    proposals = models.JSONField(default=dict)
    votes = models.JSONField(default=dict)
    truth = models.JSONField(default=dict)
    notes = models.JSONField(default=dict)


class ImportedVocabulary(models.Model):
    """The labels that one import's files were about. Of any other label, they say nothing."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="imported_vocabularies")
    labels = models.JSONField(help_text="Their ids.")
    names = models.JSONField(help_text="Keys of all that the files declared, even if the project lacks it.")
    closed = models.BooleanField(help_text="Unless it is, a label that a later import brings may join it.")
    actors_only = models.BooleanField(help_text="The files give bystanders no box.")


class ImportedStretch(models.Model):
    """The time of one movie that an import labelled."""

    vocabulary = models.ForeignKey(ImportedVocabulary, models.CASCADE, related_name="stretches")
    movie = models.ForeignKey(Movie, models.CASCADE, related_name="imported_stretches")
    first_ms = models.PositiveIntegerField()
    last_ms = models.PositiveIntegerField()
