"""Recipes that ship with cfdata."""
