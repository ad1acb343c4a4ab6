"""Metrics over chains."""
