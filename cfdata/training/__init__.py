"""Training stages. Each writes one model folder, which the cache keeps."""
