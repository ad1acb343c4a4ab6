"""Rows from the Hub, from files or from memory."""

from cfdata.sources.source import Example, Source

__all__ = ["Example", "Source"]
