from training.actions.frozen.recipe import RECIPE as FROZEN
from training.actions.paper.recipes import BASELINE_2D, I3D

RECIPES = {recipe.name: recipe for recipe in (FROZEN, I3D, BASELINE_2D)}
DEFAULT_RECIPE = FROZEN.name
