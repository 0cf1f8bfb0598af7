"""The linear classifier's starting weights, in closed form. With few examples they are most of the model."""

import torch
from torch import Tensor

from training.actions.footage import NOT_ASKED

RIDGE = 0.5  # against examples of length one, counting a second of a person as one example
STEEPEST = 20
# The examples and the names partly say the same, so their sum is tempered.
TEMPER = 0.6


def starting_weights(
    examples: Tensor, labels: Tensor, names: Tensor, repeats: float
) -> tuple[Tensor, Tensor]:
    """A weight (classes, size) and a bias, for centred (n, size) examples and their (n, classes) labels.

    `names` (classes, size) points towards what each class's name means. `repeats` examples make a second.
    """
    asked, labels = labels != NOT_ASKED, labels.clamp(min=0)
    prior = (labels.sum(0) + 0.5) / (asked.sum(0) + 1)
    wanted = (labels - labels.sum(0) / asked.sum(0).clamp(min=1)) * asked
    taught = torch.empty_like(names)
    for rows in asked.unique(dim=1).T:  # once for all the classes that were asked of the same people
        classes, own = (rows == asked.T).all(1), examples[rows]
        gram = (own @ own.T).double()
        gram.diagonal().add_(RIDGE * repeats)
        shares = torch.cholesky_solve(wanted[rows][:, classes].double(), torch.linalg.cholesky(gram))
        taught[classes] = shares.float().T @ own

    # Names count for as much as they agree with the labels, so that "A7" or a foreign word does no harm.
    names = names - names.mean(0)
    guesses = examples @ names.T * asked
    named = names * (guesses * wanted).sum().clamp(min=0) / guesses.square().sum().clamp(min=1e-12)

    # Both estimate a change in probability, which this slope turns into a change in the logit.
    slope = (1 / (prior * (1 - prior))).clamp(max=STEEPEST)
    return TEMPER * slope[:, None] * (taught + named), prior.logit()
