"""Recipes: the code of answered semantic messages, which later sends run with no model."""

from semobj.recipes.book import correct, export, forget, forget_all, known, pin, show, status, unpin
from semobj.recipes.recipe import Recipe

__all__ = ["Recipe", "correct", "export", "forget", "forget_all", "known", "pin", "show", "status", "unpin"]
