"""From people's answers to the model's opinion of every row. It keeps nothing: each fit starts afresh.

Within a group of labels, a row is in one **state**: a set of labels that the group allows. The states are
the sets that people have given, so labels that never occur together exclude each other, whatever the limit.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from training.actions.frozen.head import Head
from training.assistant.rows import Rows
from training.assistant.smoothing import smoothed
from training.assistant.surroundings import Surroundings, batches

UNKNOWN = -1
STEEPNESS = 4.0  # turns a second's score into the logarithm of its evidence
# Scores and transitions both favour common states, so the evidence is divided by a root of their counts.
FAIRNESS, FEW = 0.5, 5
MOST_COMBINATIONS = 40  # states of several labels, in one group
MOST_EXAMPLES = 20_000  # bounds the time of a fit, whatever the number of answers


@dataclass(frozen=True)
class Group:
    columns: Sequence[int]
    required: bool
    limit: int


@dataclass(frozen=True)
class Opinion:
    """Where people answered, it is their answer."""

    chances: np.ndarray  # (n, labels) float32
    labels: np.ndarray  # (n, labels) bool: the likeliest that the groups allow
    doubt: np.ndarray  # (n,) float32: the model's own guess of the chance that any of them is wrong


def learn(rows: Rows, answers: np.ndarray, groups: Sequence[Group]) -> Opinion:
    """`answers` are (n, labels): 1, 0 or UNKNOWN. A label that nobody has given is never the model's."""
    labels = answers == 1
    chances, doubt = labels.astype(np.float32), np.ones(len(rows), np.float32)
    learned_apart = rows.person if rows.whole_scene else np.zeros(len(rows), int)
    for individual in np.unique(learned_apart):
        own = learned_apart == individual
        if (answers[own] != UNKNOWN).any():
            opinion = _learn(rows.only(own), answers[own], groups)
            chances[own], labels[own], doubt[own] = opinion.chances, opinion.labels, opinion.doubt
    doubt[(answers != UNKNOWN).all(1)] = 0
    return Opinion(chances, labels, doubt)


def _learn(rows: Rows, answers: np.ndarray, groups: Sequence[Group]) -> Opinion:
    chances, labels = np.zeros(answers.shape, np.float32), np.zeros(answers.shape, bool)
    # What has not come up in so many answers may still come up in the next.
    sureness = np.full(len(rows), 1 - 1 / (1 + (answers != UNKNOWN).any(1).sum()), np.float32)
    given = (answers == 1).any(0)
    narrowed = [
        Group([c for c in group.columns if given[c]], group.required, group.limit) for group in groups
    ]
    if groups := [group for group in narrowed if group.columns]:
        targets = [_with_none(answers[:, group.columns]) for group in groups]
        seen = Surroundings(rows)
        scores, changes = _scores(rows, seen, np.hstack(targets)), seen.changes()
        ends = np.cumsum([own.shape[1] for own in targets])
        for group, own, scored in zip(groups, targets, np.split(scores, ends[:-1], 1), strict=True):
            states, likelihoods = _state_chances(rows, group, own, scored, changes)
            chances[:, group.columns] = likelihoods @ states[:, :-1]
            labels[:, group.columns] = states[likelihoods.argmax(1), :-1]
            sureness *= likelihoods.max(1)
    np.copyto(chances, answers, where=answers != UNKNOWN)
    np.copyto(labels, answers == 1, where=answers != UNKNOWN)
    return Opinion(chances.clip(0, 1), labels, (1 - sureness).clip(0, 1))


def _scores(rows: Rows, seen: Surroundings, targets: np.ndarray) -> np.ndarray:
    examples = np.sort(_rare_first(targets)[:MOST_EXAMPLES])
    repeats = max(1.0, float(np.mean(1000 / rows.interval_ms[examples])))
    head = Head.fit(seen.blocks(examples), targets[examples], repeats)
    return np.concatenate([head.scores(seen.blocks(batch)) for batch in batches(np.arange(len(rows)))])


def _rare_first(targets: np.ndarray) -> np.ndarray:
    """The answered rows in a random order, in which those with a rare label tend to come early."""
    answered = np.flatnonzero((targets != UNKNOWN).any(1))
    given = targets[answered] == 1
    weights = (given / np.sqrt(given.sum(0).clip(1))).max(1).clip(len(answered) ** -0.5)
    return answered[np.argsort(np.random.default_rng(0).exponential(size=len(answered)) / weights)]


def _with_none(answers: np.ndarray) -> np.ndarray:
    """Adds a column for having no label of the group, which is as much a thing to recognise as a label."""
    none = np.where((answers == 1).any(1), 0, np.where((answers == 0).all(1), 1, UNKNOWN))
    return np.column_stack([answers, none]).astype(np.int8)


def _state_chances(
    rows: Rows, group: Group, targets: np.ndarray, scores: np.ndarray, changes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (states, labels + 1) states, and the (n, states) chance of each on each row."""
    answered = np.flatnonzero((targets != UNKNOWN).any(1))
    yes, no = ((targets[answered] == value).astype(np.float32) for value in (1, 0))
    states = _states(group, yes[:, :-1])
    contradictions = yes @ (1 - states.T) + no @ states.T
    # An import can break the group's rules. Such an answer is held to the states nearest to it.
    possible = contradictions == contradictions.min(1, keepdims=True)
    logits = STEEPNESS * (scores @ states.T - states.sum(1) / 2)
    logits[answered] = np.where(possible, logits[answered], -np.inf)
    known = np.full(len(rows), UNKNOWN)
    known[answered] = logits[answered].argmax(1)  # there is a choice only where a label was not asked

    logits -= FAIRNESS * np.log(np.bincount(known[answered], minlength=len(states)) + FEW)
    logits *= np.minimum(rows.interval_ms / 1000, 1)[:, None]  # keyframes within a second say the same
    evidence = np.exp(logits - logits.max(1, keepdims=True))
    return states, smoothed(evidence, known, rows.follows(), changes)


def _states(group: Group, given: np.ndarray) -> np.ndarray:
    """No label if that is allowed, each label alone, and the commonest combinations."""
    sizes, count = given.sum(1), given.shape[1]
    combinations, counts = np.unique(given[(sizes > 1) & (sizes <= group.limit)], axis=0, return_counts=True)
    combinations = combinations[np.argsort(-counts, kind="stable")[:MOST_COMBINATIONS]]
    states = np.vstack([np.zeros((0 if group.required else 1, count)), np.eye(count), combinations])
    return np.column_stack([states, ~states.any(1)]).astype(np.float32)
