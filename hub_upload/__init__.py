"""Versioned releases to the Hub."""
