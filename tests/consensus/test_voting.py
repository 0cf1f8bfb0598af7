from itertools import permutations

from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.protocols import PROTOCOLS
from consensus.ballots import Ballot, Case, Flag, Group, Stage
from consensus.rule import decide

PAPER, STANDARD, LEAN, SOLO = (PROTOCOLS[name].rule for name in ("paper", "standard", "lean", "solo"))
POSES, OTHERS = frozenset({1, 2, 3}), frozenset({4, 5, 6, 7})
NOT_A_PERSON = None

vocabularies = st.builds(
    lambda required: [Group("Pose", POSES, required, 1), Group("Other", OTHERS, False, 2)], st.booleans()
)
sights = st.frozensets(st.sampled_from(sorted(POSES | OTHERS)), max_size=4)
opinions = st.one_of(sights, sights, sights, st.just(NOT_A_PERSON))
trios = st.tuples(opinions, opinions, opinions)


def ballot(user, stage, opinion, asked=()):
    if opinion is NOT_A_PERSON:
        return Ballot(user, stage, no=frozenset(asked), flag=Flag.NOT_PERSON)
    if stage == Stage.PROPOSE:
        return Ballot(user, stage, yes=opinion)
    return Ballot(user, stage, yes=opinion.intersection(asked), no=frozenset(asked) - opinion)


def play(rule, groups, proposed, believed, order):
    """Asks people in `order` only what the rule still wants to know."""
    ballots = []
    while (outcome := decide(rule, groups, Case(ballots))).stage in (Stage.PROPOSE, Stage.VERIFY):
        assert outcome.wanted > 0
        user = next(user for user in order if user not in outcome.finished)
        asked = [label for label, voters in outcome.questions.items() if user not in voters]
        opinion = (proposed if outcome.stage == Stage.PROPOSE else believed)[user]
        ballots.append(ballot(user, outcome.stage, opinion, asked))
    return outcome, ballots


@settings(max_examples=300)
@given(vocabularies, trios, trios)
def test_stopping_early_promotes_what_the_full_vote_would_in_any_order(groups, proposed, believed):
    full, _ = play(PAPER, groups, proposed, believed, (0, 1, 2))

    for order in permutations(range(3)):
        early, _ = play(STANDARD, groups, proposed, believed, order)
        assert (early.stage, early.promoted.keys()) == (full.stage, full.promoted.keys())


@given(vocabularies, st.tuples(sights, sights, sights), st.tuples(sights, sights, sights))
def test_a_settled_box_has_the_proposed_labels_that_two_of_three_believe(groups, proposed, believed):
    outcome, _ = play(STANDARD, groups, proposed, believed, (0, 1, 2))

    majority = {label for label in frozenset.union(*proposed) if sum(label in seen for seen in believed) >= 2}
    fits = groups[0].required <= len(majority & POSES) <= 1 and len(majority & OTHERS) <= 2
    assert outcome.stage == (Stage.SETTLED if fits else Stage.REVIEW)
    assert set(outcome.promoted) == majority if fits else set(outcome.promoted) <= majority


@given(vocabularies, trios, trios, st.sampled_from([PAPER, STANDARD, LEAN, SOLO]))
def test_nobody_is_asked_about_a_label_twice(groups, proposed, believed, rule):
    _, ballots = play(rule, groups, proposed, believed, (0, 1, 2))

    votes = [(b.user, label) for b in ballots if b.stage == Stage.VERIFY for label in b.yes | b.no]
    assert len(votes) == len(set(votes))
    assert sum(b.stage == Stage.PROPOSE for b in ballots) <= rule.proposers


@given(vocabularies, trios, trios, st.sampled_from([PAPER, STANDARD, LEAN, SOLO]), st.data())
def test_the_order_in_which_ballots_arrived_does_not_matter(groups, proposed, believed, rule, data):
    outcome, ballots = play(rule, groups, proposed, believed, (0, 1, 2))

    assert decide(rule, groups, Case(data.draw(st.permutations(ballots)))) == outcome


def test_a_label_that_a_proposer_was_never_offered_is_not_their_no():
    groups = [Group("Other", OTHERS, False, 3)]
    ballots = [ballot(0, Stage.PROPOSE, frozenset({4})), ballot(1, Stage.VERIFY, frozenset({4}), [4])]

    outcome = decide(LEAN, groups, Case(ballots, extra_candidates=frozenset({7})))

    assert (outcome.questions, outcome.wanted, set(outcome.promoted)) == ({7: []}, 2, {4})


def test_two_votes_that_differ_under_solo_go_to_a_reviewer():
    ballots = [ballot(0, Stage.PROPOSE, frozenset({4})), ballot(1, Stage.VERIFY, frozenset(), [4])]

    assert decide(SOLO, [], Case(ballots)).stage == Stage.REVIEW


def test_a_reviewer_who_stands_by_a_decision_overrules_a_flag_raised_since():
    flags = [
        Ballot(0, Stage.PROPOSE, flag=Flag.BAD_BOX, answered=answered) for answered in (True, True, False)
    ]
    first, again = (Ballot(9, Stage.REVIEW, yes=frozenset({4})) for _ in range(2))

    assert decide(STANDARD, [], Case([first, *flags])).stage == Stage.REVIEW
    assert decide(STANDARD, [], Case([first, *flags, again])).stage == Stage.SETTLED
