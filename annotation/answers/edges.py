"""Notes, in the answers of a verifier who follows one proposer, where they only moved a bout's edge.

It is stored with the answer so that the voting rule can go on judging each keyframe by its own ballots.
"""

from collections import defaultdict
from collections.abc import Sequence

from annotation.labels import Vocabulary
from annotation.models import Answer, Round
from annotation.rounds import standing_answers
from consensus.ballots import Stage, broken_limit
from consensus.edges import moved_edges


def note_moved_edges(answers: Sequence[Answer], vocabulary: Vocabulary, interval_ms: int) -> None:
    """For the unsaved answers that count, of one task."""
    votes = {a.round.time_ms: a for a in answers if "yes" in a.body and a.round.kind == Round.Kind.ACTIONS}
    verified = {time: frozenset(vote.body["yes"]) for time, vote in votes.items()}
    if len(votes) < 3:
        return
    rounds, bodies = [vote.round for vote in votes.values()], defaultdict(list)
    proposals = standing_answers().filter(round__in=rounds, stage=Stage.PROPOSE, set_aside=False)
    for time, body in proposals.values_list("round__time_ms", "body"):
        if "yes" in body:
            bodies[time].append(body)
    proposed = {time: frozenset(own[0]["yes"]) for time, own in bodies.items() if len(own) == 1}
    for time, labels in moved_edges(proposed, verified, interval_ms).items():
        # Where their word alone would leave a required group empty, a third person may yet fill it.
        if not broken_limit(vocabulary.groups, verified[time]):
            votes[time].body["edges"] = sorted(labels)
