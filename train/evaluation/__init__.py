"""Runs batches of episodes, and turns genomes into errors. It knows nothing of searches or runs."""
