"""Whether training on a corpus's edits helps a classifier."""
