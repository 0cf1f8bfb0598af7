from dataclasses import dataclass

from consensus.ballots import Rule
from movies.models import Movie
from movies.plans import MOST_KEYFRAMES

LONGEST_RUN = MOST_KEYFRAMES  # a run plays as one clip


@dataclass(frozen=True)
class Protocol:
    rule: Rule
    # Otherwise people come one keyframe at a time, in random order, with nothing filled in.
    along_tracklets: bool


PROTOCOLS = {
    protocol.rule.name: protocol
    for protocol in (
        Protocol(Rule("paper", proposers=3, voters=3, stop_early=False, proposals_vote=False), False),
        Protocol(Rule("standard", proposers=3, voters=3, stop_early=True, proposals_vote=False), True),
        Protocol(Rule("lean", proposers=1, voters=3, stop_early=True, proposals_vote=True), True),
        Protocol(Rule("solo", proposers=1, voters=1, stop_early=True, proposals_vote=True), True),
    )
}


def protocol_of(movie: Movie) -> Protocol:
    return PROTOCOLS[movie.project.preset_for(movie.split)]
