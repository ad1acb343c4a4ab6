"""Dataset cards."""

from cfdata.cards.dataset import render_card

__all__ = ["render_card"]
