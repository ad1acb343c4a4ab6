"""Recipes: what to build, as data."""

from cfdata.recipe.load import load_recipes, parse_assignment
from cfdata.recipe.schema import Recipe

__all__ = ["Recipe", "load_recipes", "parse_assignment"]
