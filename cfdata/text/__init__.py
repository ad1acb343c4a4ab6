"""Tokens, distances and span edits."""
