"""One `evaluate` module per folder."""
