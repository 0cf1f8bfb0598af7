import pytest


@pytest.fixture
def colour_recipe(monkeypatch):
    from tests.training.colours import RECIPE
    from training.actions.recipes import RECIPES
    from training.actions.stored import stored_model

    stored_model.cache_clear()  # every test's first run has the same name
    monkeypatch.setitem(RECIPES, RECIPE.name, RECIPE)
    return RECIPE


@pytest.fixture
def colour_finder(monkeypatch):
    """Stands in for the proposer and the linker: it finds the left person only. Counts the stills it saw."""
    import numpy as np

    from tests.support.scenes import LEFT

    class Finder:
        name, threshold, stills = "left", 0.9, 0

        def propose(self, stills, threshold):
            self.stills += len(stills)
            return [np.array([[*LEFT, 0.95]]) for _ in stills]

        def link(self, before, after, between):
            return []

    finder = Finder()
    monkeypatch.setattr("training.actions.stored.proposer_of", lambda project: finder)
    monkeypatch.setattr("training.actions.stored.stored_linker", lambda name: finder)
    return finder
