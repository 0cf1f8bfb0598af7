"""Whom the started rounds are waiting for, and how many have run out of people."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from quality.measures import Table


@dataclass
class Staffing:
    # Everyone on the team has answered them, as in team.short_of_people.
    stuck: int = 0
    # They want more answers than there are people left to give.
    nearly_stuck: int = 0
    # The most people that any such round lacks.
    lacking: int = 0
    # By user id.
    may_answer: Counter[int] = field(default_factory=Counter)
    must_answer: Counter[int] = field(default_factory=Counter)


def staffing_of(waiting: Table, team: Sequence[int]) -> Staffing:
    staffing = Staffing()
    for finished, by_wanted in waiting.items():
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
