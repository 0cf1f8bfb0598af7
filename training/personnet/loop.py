"""Teaches PersonNet from pairs of keyframes whose links are known, and scores it on others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from core.errors import BadInput
from linking.linker import Linker, View, fixed_evidence, shared_visibility
from linking.matcher import LinkCounts
from linking.personnet import PersonNet, load_personnet

BATCH, LEARNING_RATE = 32, 0.004
MIN_EXAMPLES = 20  # of one person twice, and again of two people
MIN_VISIBILITY = 0.5
# Some verified links are wrong, and a network that is never certain cannot drown the other cues.
DOUBT = 0.01


@dataclass(frozen=True)
class KnownPair:
    """Two keyframes with n and m people. It keeps no stills, so thousands fit in memory."""

    before: Tensor
    after: Tensor
    same: NDArray[np.bool_]  # (n, m), like the rest
    visible: NDArray[np.float64]
    other_odds: NDArray[np.float64]  # from every cue but PersonNet

    @classmethod
    def of(
        cls, before: View, after: View, between: Sequence[np.ndarray], same: NDArray[np.bool_]
    ) -> "KnownPair":
        other_odds = np.sum(list(fixed_evidence(before, after, between).values()), axis=0)
        return cls(before.features, after.features, same, shared_visibility(before, after), other_odds)

    @property
    def in_view(self) -> NDArray[np.bool_]:
        return self.visible > MIN_VISIBILITY


def link_f1(linker: Linker, pairs: Sequence[KnownPair]) -> float:
    counts = LinkCounts()
    for pair in pairs:
        counts += LinkCounts.of(
            linker.decide(pair.before, pair.after, pair.visible, pair.other_odds), pair.same
        )
    return counts.f1


def pair_accuracy(network: PersonNet, pairs: Sequence[KnownPair]) -> float:
    """How often PersonNet alone says rightly whether two crops in view are one person. Guessing gets 0.5."""
    said = np.concatenate(
        [network.log_odds(pair.before, pair.after, pair.in_view)[pair.in_view] > 0 for pair in pairs]
    )
    same = np.concatenate([pair.same[pair.in_view] for pair in pairs])
    return float(np.mean([np.mean(said[same == kind] == kind) for kind in np.unique(same)] or 0.5))


def learn(pairs: Sequence[KnownPair], steps: int, seed: int, report: Callable[[float], None]) -> PersonNet:
    """Each batch is half one person and half two, so the network learns evidence and no prior."""
    matches, strangers = _examples(pairs, same=True), _examples(pairs, same=False)
    if min(len(matches), len(strangers)) < MIN_EXAMPLES:
        raise BadInput(
            f"PersonNet needs {MIN_EXAMPLES} verified links to learn from, and {MIN_EXAMPLES} pairs of "
            f"different people in view together. The movies it may learn from have {len(matches)} and "
            f"{len(strangers)}."
        )
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    network = load_personnet(None)
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    targets = torch.tensor([1 - DOUBT, DOUBT]).repeat_interleave(BATCH // 2).to(network.tied.weight.device)
    for step in range(steps):
        batch = np.concatenate([random.choice(examples, BATCH // 2) for examples in (matches, strangers)])
        first = network.embed(torch.stack([pairs[pair].before[row] for pair, row, _ in batch]))
        second = network.embed(torch.stack([pairs[pair].after[column] for pair, _, column in batch]))
        loss = binary_cross_entropy_with_logits(network(first, second), targets)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        report((step + 1) / steps)
    return network


def _examples(pairs: Sequence[KnownPair], same: bool) -> NDArray[np.int_]:
    """Rows of: the pair, a box before and a box after."""
    found = [
        np.insert(np.argwhere((pair.same == same) & pair.in_view), 0, index, axis=1)
        for index, pair in enumerate(pairs)
    ]
    return np.concatenate([np.empty((0, 3), int), *found])
