"""The closed-form classifier that the default recipe and the assistant share."""

import numpy as np

from training.actions.footage import NOT_ASKED
from training.actions.frozen.head import Head


def test_a_block_counts_the_same_in_any_units_and_a_constant_one_for_nothing():
    generator = np.random.default_rng(0)
    whole, speeds = generator.standard_normal((2, 40, 3))
    labels = np.column_stack([whole[:, 0] > 0, speeds[:, 0] > 0]).astype(np.int8)
    plain = {"whole": whole, "speeds": speeds}
    other = {"whole": whole, "speeds": 1000 * speeds + 7, "place": np.ones((40, 4))}

    scores = Head.fit(plain, labels, 1).scores(plain)

    assert ((scores > 0.5) == labels).mean() > 0.9
    assert np.allclose(Head.fit(other, labels, 1).scores(other), scores, atol=1e-4)


def test_a_class_is_learned_only_from_the_people_asked():
    examples = np.random.default_rng(0).standard_normal((40, 3))
    blocks, labels = (
        {"whole": np.vstack([examples, examples])},
        np.tile(examples[:, :2] > 0, (2, 1)).astype(int),
    )
    everyone, half = Head.fit(blocks, labels, 1), Head.fit({"whole": examples}, labels[:40], 1)
    labels[40:, 1] = NOT_ASKED

    head = Head.fit(blocks, labels, 1)

    assert np.allclose(head.weights, [everyone.weights[0], half.weights[1]], atol=1e-5)
    assert np.allclose(head.prior, [everyone.prior[0], half.prior[1]])


def test_names_teach_a_class_with_no_examples_only_if_they_agree_with_the_other_classes():
    names = np.eye(4)
    labels = names[np.arange(30) % 3]

    def score(names):
        return Head.fit({"whole": labels}, labels, 1, names).scores({"whole": np.eye(4)})[3, 3]

    assert score(names) > 0.5
    assert score(names[[1, 2, 0, 3]]) < 0.05
