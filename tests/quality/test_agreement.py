import pytest

from quality.measures import Pairings, alpha, pairings_of


def pairings(observers, value):
    """One observer a string, one unit a character, and a dot where they were not asked."""
    units = ["".join(unit).replace(".", "") for unit in zip(*observers, strict=True)]
    return Pairings(
        *map(sum, zip(*(pairings_of(unit.count(value), len(unit)) for unit in units), strict=True))
    )


def test_alpha_matches_krippendorffs_example_of_four_observers_and_missing_data():
    # Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability".
    observers = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]

    assert alpha(pairings(observers, value) for value in "12345") == pytest.approx(0.743, abs=5e-4)


def test_alpha_of_one_class_is_the_nominal_alpha_of_yes_and_no():
    observers = ["0100000010", "1110010000"]

    assert alpha([pairings(observers, "1")]) == pytest.approx(1 - 19 * 4 / (14 * 6))
    assert alpha([pairings(observers, "1")]) == pytest.approx(alpha(pairings(observers, v) for v in "01"))


@pytest.mark.parametrize("observers", [["111", "111"], ["000", "000"], ["10.", "..1"]])
def test_there_is_no_alpha_without_variation_or_without_pairs(observers):
    assert alpha([pairings(observers, "1")]) is None
