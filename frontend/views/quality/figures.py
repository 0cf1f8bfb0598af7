"""The dashboard's tables, worked out from a project's summaries."""

from functools import cache, cached_property, partial

from django.contrib.auth.models import User
from django.urls import reverse

from annotation.keyframe_stages import ASSISTANT, PREPARING
from annotation.models import Summary
from annotation.team import Teams, labellers
from consensus.ballots import Stage
from frontend.views.quality.sheets import Column, Sheet, ratio
from movies.models import Keyframe, Split
from projects.models import Project
from quality.forecasts import STAGES, Staffing, forecast, staffing_of
from quality.measures import ALL, Pairings, add_up, alpha
from quality.summaries import answerers, total

STAGE_TITLES = {
    PREPARING: "Being prepared",
    Stage.BOXES: "Boxes",
    Stage.LINKS: "Links",
    Stage.PROPOSE: "Propose",
    Stage.VERIFY: "Verify",
    Stage.REVIEW: "Review",
    Stage.SETTLED: "Settled",
    ASSISTANT: "Left to the assistant",
    Keyframe.Status.FLAGGED: "Flagged",
    Keyframe.Status.EXCLUDED: "Excluded",
}
SHARE = ".0%"
BY_ONE, BY_SEVERAL = "Proposed by only one", "Proposed by two or more"


class Figures:
    """Reads each table of the summaries once, when it is first needed."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.table = cache(partial(total, project))
        self._skipped = (Stage.BOXES, Stage.LINKS) if project.whole_scene else ()
        self._stages = [stage for stage in STAGES if stage not in self._skipped]

    @cached_property
    def set_aside(self) -> set[int]:
        return set(self.project.set_aside.values_list("user", flat=True))

    @cached_property
    def team(self) -> list[int]:
        return labellers(self.project)

    @cached_property
    def staffing(self) -> Staffing:
        teams = Teams(self.project)
        unpaused = Summary.objects.filter(movie__project=self.project, movie__paused=False)
        return staffing_of((table, teams.of(pk)) for pk, table in unpaused.values_list("movie", "waiting"))

    @cached_property
    def annotators(self) -> list[User]:
        """Everyone who has answered."""
        users = answerers(self.table("time"))
        return list(User.objects.filter(pk__in=users).order_by("username"))

    def progress(self) -> Sheet:
        keyframes, people = (self.table("progress")[row] for row in ("keyframes", "people"))
        rows = [
            (title, keyframes[stage], ratio(keyframes[stage], sum(keyframes.values())), people[stage])
            for stage, title in STAGE_TITLES.items()
            if (stage != ASSISTANT or keyframes[stage]) and stage not in self._skipped
        ]
        whom = "Individuals" if self.project.whole_scene else "Boxes"
        columns = [
            Column("Stage", ""),
            Column("Keyframes"),
            Column("Share", SHARE),
            Column(f"{whom} on them"),
        ]
        return Sheet("progress", "Progress by stage", columns, rows)

    def waiting(self) -> Sheet:
        users = User.objects.filter(pk__in=self.staffing.may_answer).order_by("username")
        rows = [
            (user.username, self.staffing.may_answer[user.pk], self.staffing.must_answer[user.pk])
            for user in users
        ]
        rows.sort(key=lambda row: (-row[2], -row[1]))
        columns = [Column("Annotator", ""), Column("Rounds they can answer"), Column("Rounds that need them")]
        return Sheet("waiting", "Whom started work is waiting for", columns, rows)

    def hours(self) -> Sheet:
        rows = []
        individuals = (len(self.project.individuals or ()) or 1) if self.project.whole_scene else 0
        tables = self.table("progress"), self.table("work"), self.table("time")
        for left in forecast(*tables, self.set_aside, individuals):
            answers, assumed = map(round, left.answers.values()), " ".join(left.assumptions)
            rows.append((left.preset, self._use_of(left.preset), left.hours, *answers, assumed))
        columns = [Column("Preset", ""), Column("In use for", ""), Column("Hours", ",.2f")]
        columns += [*(Column(STAGE_TITLES[stage]) for stage in self._stages), Column("Assumed", "")]
        return Sheet("hours", "Hours left under each preset", columns, rows)

    def accuracy(self) -> Sheet:
        rows = []
        for user in self.annotators:
            counts = self.table("annotators")[str(user.pk)]
            gold, votes, proposed = counts["gold"], counts["votes"], counts["proposed"]
            on_gold = ratio(counts["gold_right"], gold), ratio(counts["decoys_accepted"], counts["decoys"])
            agreeing = ratio(counts["votes_agreed"], votes)
            precision = ratio(counts["proposed_confirmed"], proposed)
            recall = ratio(counts["proposed_confirmed"], counts["confirmed"])
            rows.append((self._name(user), gold, *on_gold, votes, agreeing, proposed, precision, recall))
        columns = [
            Column("Annotator", ""),
            Column("Gold questions"),
            Column("Gold right", SHARE),
            Column("Wrong candidates accepted", SHARE),
            Column("Votes compared"),
            Column("Votes agreeing", SHARE),
            Column("Proposals compared"),
            Column("Proposal precision", SHARE),
            Column("Proposal recall", SHARE),
        ]
        return Sheet("accuracy", "Accuracy", columns, rows, self._annotator_pages())

    def time(self) -> Sheet:
        spent = add_up({row.rsplit(" ", 1)[0]: counts} for row, counts in self.table("time").items())
        rows = []
        for user in self.annotators:
            stages = [spent[f"{user.pk} {stage}"] for stage in self._stages]
            hours, answers = sum(s["seconds"] for s in stages) / 3600, sum(s["answers"] for s in stages)
            paces = [ratio(s["seconds"], s["answers"]) for s in stages]
            rows.append((self._name(user), hours, answers, *paces))
        columns = [Column("Annotator", ""), Column("Hours", ",.2f"), Column("Answers")]
        columns += [Column(f"{STAGE_TITLES[stage]} (s)", ".1f") for stage in self._stages]
        return Sheet("time", "Time", columns, rows, self._annotator_pages())

    def agreement(self) -> Sheet:
        rows = []
        for number, name in self.project.labels.values_list("number", "name"):
            counts, voted = self.table("proposals")[str(number)], self._votes(number)
            if (proposed := counts["one"] + counts["several"]) or voted.values:
                agreed, lone = alpha([self._proposals(number)]), ratio(counts["one"], proposed)
                rows.append((name, proposed, agreed, lone, voted.values, alpha([voted])))
        rows.sort(key=lambda row: (-row[1], -row[4]))
        columns = [
            Column("Class", ""),
            Column("Labels proposed"),
            Column("Alpha, proposals", "z.2f"),
            Column("Given by only one", SHARE),
            Column("Votes"),
            Column("Alpha, votes", "z.2f"),
        ]
        return Sheet("agreement", "Agreement per class", columns, rows)

    def gain(self) -> Sheet:
        rows = []
        for number, name in self.project.labels.values_list("number", "name"):
            counts = self.table("proposals")[str(number)]
            one, several = counts["promoted_one"], counts["promoted_several"]
            if one or several:
                rows.append((name, one + several, several, one, ratio(one, several)))
        rows.sort(key=lambda row: -row[1])
        columns = [Column("Class", ""), Column("Promoted"), Column(BY_SEVERAL), Column(BY_ONE)]
        columns.append(Column("Gain", "+.0%"))
        return Sheet("gain", "What the second stage gained", columns, rows)

    def overall_alpha(self) -> dict[str, float | None]:
        numbers = list(self.project.labels.values_list("number", flat=True))
        return {"proposals": alpha(map(self._proposals, numbers)), "votes": alpha(map(self._votes, numbers))}

    def _proposals(self, label: int) -> Pairings:
        counts = self.table("proposals")[str(label)]
        values = self.table("proposals")[ALL]["values"] - counts["unasked"]
        return Pairings(values, counts["yes"], counts["clashes"])

    def _votes(self, label: int) -> Pairings:
        return Pairings(*(self.table("votes")[str(label)][column] for column in Pairings._fields))

    def _annotator_pages(self) -> list[str]:
        return [reverse("quality-annotator", args=[self.project.slug, user.pk]) for user in self.annotators]

    def _name(self, user: User) -> str:
        return f"{user.username} (set aside)" if user.pk in self.set_aside else user.username

    def _use_of(self, preset: str) -> str:
        splits = [str(split.label) for split in Split if self.project.preset_for(split) == preset]
        return "all movies" if len(splits) == len(Split) else ", ".join(splits)
