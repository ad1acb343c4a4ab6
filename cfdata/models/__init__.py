"""The one layer through which models are found, loaded and called."""
