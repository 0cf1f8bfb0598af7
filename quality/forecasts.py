"""The work that is left: its hours under each preset at the pace so far, and whom it is waiting for."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from annotation.keyframe_stages import PREPARING
from annotation.protocols import PROTOCOLS, Protocol
from consensus.ballots import Rule, Stage
from quality.measures import ALL, Table

STAGES = {
    Stage.BOXES: "checking boxes",
    Stage.LINKS: "checking links",
    Stage.PROPOSE: "proposing",
    Stage.VERIFY: "verifying",
    Stage.REVIEW: "reviewing",
}
# Presets differ only in how these are done.
BY_PRESET = (Stage.PROPOSE, Stage.VERIFY)

# Seconds and answers, by stage and preset.
Spent = Mapping[tuple[str, str], tuple[float, float]]


@dataclass(frozen=True)
class Forecast:
    preset: str
    answers: dict[Stage, float]
    # None while there are labels to give, and nobody has given one to measure.
    hours: float | None
    assumptions: list[str]


def forecast(
    progress: Table, work: Table, time: Table, set_aside: Collection[int], individuals: int = 0
) -> list[Forecast]:
    """Takes the tables of those names, added up over a project. Only a whole scene counts `individuals`."""
    spent: dict[tuple[str, str], tuple[float, float]] = {}
    for row, counts in time.items():
        user, stage, preset = row.split()
        if int(user) not in set_aside and counts["seconds"]:
            seconds, answers = spent.get((stage, preset), (0, 0))
            spent[stage, preset] = seconds + counts["seconds"], answers + counts["answers"]
    return [
        _timed(protocol, _answers_left(protocol.rule, progress, work, individuals), spent)
        for protocol in PROTOCOLS.values()
    ]


def _answers_left(rule: Rule, progress: Table, work: Table, individuals: int) -> dict[Stage, float]:
    keyframes, people, left = progress["keyframes"], progress["people"], work[rule.name]
    unseen = keyframes[PREPARING]
    seen = sum(keyframes.values()) - unseen
    # Keyframes that the proposer has yet to see are taken to be as crowded as the rest.
    crowd = individuals or (sum(people.values()) / seen if seen else 1)
    unopened = progress[ALL]["unopened"] + unseen * crowd
    split = work[ALL]["split"] / (work[ALL]["verified"] or 1)
    voters = rule.quorum + split * (rule.voters - rule.quorum) if rule.stop_early else rule.voters
    finding = {Stage.BOXES: keyframes[Stage.BOXES] + unseen, Stage.LINKS: progress[ALL]["unlinked"] + unseen}
    return ({} if individuals else finding) | {
        Stage.PROPOSE: left[Stage.PROPOSE] + unopened * rule.proposers,
        Stage.VERIFY: left[Stage.VERIFY] + (left["unverified"] + unopened) * (voters - rule.proposals_vote),
        Stage.REVIEW: left[Stage.REVIEW],
    }


def _timed(protocol: Protocol, answers: dict[Stage, float], spent: Spent) -> Forecast:
    name = protocol.rule.name
    if (answers[Stage.PROPOSE] or answers[Stage.VERIFY]) and not any(key[0] in BY_PRESET for key in spent):
        return Forecast(
            name, answers, None, ["Nobody has labelled anyone yet, so there is no pace to go by."]
        )
    seconds = 0.0
    assumed: dict[str, list[str]] = {}
    for stage, count in answers.items():
        if count:
            pace, assumption = _pace(protocol, stage, spent)
            seconds += count * pace
            if assumption:
                assumed.setdefault(assumption, []).append(STAGES[stage])
    sentences = [f"{' and '.join(stages).capitalize()}: {how}." for how, stages in assumed.items()]
    return Forecast(name, answers, seconds / 3600, sentences)


def _pace(protocol: Protocol, stage: Stage, spent: Spent) -> tuple[float, str]:
    """Seconds for one answer, and what is assumed if that was not measured under this preset."""
    sources = [key for key in spent if key[0] == stage]
    assumption = ""
    if not sources:
        if stage in (Stage.BOXES, Stage.LINKS) or not any(key[0] in BY_PRESET for key in spent):
            return 0, "not timed yet, and left out"
        like = next(key[0] for key in sorted(spent) if key[0] in BY_PRESET)
        return _pace(protocol, Stage(like), spent)[
            0
        ], f"not timed yet, so taken to be like {STAGES[Stage(like)]}"
    if (stage, protocol.rule.name) in sources and stage in BY_PRESET:
        sources = [(stage, protocol.rule.name)]
    elif stage in BY_PRESET:
        alike = [key for key in sources if PROTOCOLS[key[1]].along_tracklets == protocol.along_tracklets]
        sources = alike or sources
        assumption = f"at the pace under {' and '.join(sorted(preset for _, preset in sources))}"
        if not alike:
            quicker = (
                "quicker, along tracklets" if protocol.along_tracklets else "slower, one keyframe at a time"
            )
            assumption += f", though it should be {quicker}"
    return sum(spent[key][0] for key in sources) / sum(spent[key][1] for key in sources), assumption


@dataclass
class Staffing:
    # Everyone on the team has answered them, as in team.Teams.exhausted.
    stuck: int = 0
    # They want more answers than there are annotators left to give.
    nearly_stuck: int = 0
    # The most annotators that any such round lacks.
    lacking: int = 0
    # By user id.
    may_answer: Counter[int] = field(default_factory=Counter)
    must_answer: Counter[int] = field(default_factory=Counter)


def staffing_of(movies: Iterable[tuple[Table, Collection[int]]]) -> Staffing:
    """Takes each movie's table of waiting rounds, with the people who may answer there."""
    staffing = Staffing()
    rows = ((team, *row) for waiting, team in movies for row in waiting.items())
    for team, finished, by_wanted in rows:
        left = set(team).difference(map(int, re.findall(r"\d+", finished)))
        for column, count in by_wanted.items():
            wanted, rounds = int(column), int(count)
            staffing.lacking = max(staffing.lacking, wanted - len(left))
            if not left:
                staffing.stuck += rounds
            elif wanted > len(left):
                staffing.nearly_stuck += rounds
            for user in left:
                staffing.may_answer[user] += rounds
                staffing.must_answer[user] += rounds * (wanted >= len(left))
    return staffing
